"""Entry points for Python users. Model names are resolved here."""
