"""Wayvane's speed beside its peers and its ceiling, in one run on loopback: python -m benchmarks.speed"""
