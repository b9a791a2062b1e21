"""Dagster definitions. They move data between the warehouse and the packages below, and hold no modelling."""
