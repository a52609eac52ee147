"""Verified benchmarks of AI hardware and libraries."""

__version__ = "0.5.0"
