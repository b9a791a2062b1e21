"""The NFL Big Data Bowl's files, as Kaggle gives them."""
