"""Simulated seasons whose truth is known."""
