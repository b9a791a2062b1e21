"""MLflow runs, registered models and promotion. It is handed its figures."""
