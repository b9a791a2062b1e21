"""The goalkeeper's page and figures."""
