"""The NFL's catches, play values, leaderboards and page."""
