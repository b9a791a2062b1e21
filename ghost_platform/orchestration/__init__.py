"""Dagster definitions. An asset reads, calls one function, writes and attaches metadata."""
