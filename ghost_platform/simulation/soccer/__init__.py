"""Simulated soccer seasons. Their settings lie outside, so that `ghost --help` need not import this."""

from ghost_platform.simulation.soccer.season import (
    simulate_match,
    simulate_season,
    simulate_shots,
    write_match,
    write_season,
)

__all__ = ["simulate_match", "simulate_season", "simulate_shots", "write_match", "write_season"]
