"""Matches, frames, geometry and kinematics."""
