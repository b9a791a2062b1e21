"""Providers' files to matches."""
