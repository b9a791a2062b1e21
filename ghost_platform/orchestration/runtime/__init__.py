"""Dagster's instance, running a job with no daemon, and the servers of `ghost ui`."""
