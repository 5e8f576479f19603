"""HTTP: a module for each group of endpoints, each thin."""
