"""Hubs' counts as regular series."""
