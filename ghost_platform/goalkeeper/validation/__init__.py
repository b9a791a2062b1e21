"""How good a keeper model is: folds, baselines, scores, drift and its card."""
