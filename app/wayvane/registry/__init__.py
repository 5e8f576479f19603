"""Versioned artifacts, and which one is live."""
