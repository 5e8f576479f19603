"""Matrices and totals by period."""
