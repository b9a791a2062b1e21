"""The NFL's page and figures."""
