"""The providers that kloppy parses for us."""
