"""How any model is described, cross-validated, fitted and watched for drift. No Dagster and no MLflow."""
