"""RFCDE and trees on plain arrays, with no sport in them."""
