"""From the description of a pipeline to its assets, checks, jobs, sensor and schedule."""
