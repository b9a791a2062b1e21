"""Real keepers against their ghost: offsets, the deterrent value, summaries and episodes."""
