"""Quotes, arranged to be asked what was known on any day."""
