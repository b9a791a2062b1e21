"""Simulated NFL seasons, with defenders of known skill."""
