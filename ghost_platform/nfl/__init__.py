"""The NFL ghost: catches, models and play values."""
