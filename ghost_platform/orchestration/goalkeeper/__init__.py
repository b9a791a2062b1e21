"""The goalkeeper's rows, grades and page."""
