"""Folds and scores for any model."""
