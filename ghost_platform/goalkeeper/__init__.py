"""The goalkeeper ghost: samples, features, model and grades."""
