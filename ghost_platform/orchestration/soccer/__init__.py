"""Providers' files to the tables of each match. It knows no goalkeeper."""
