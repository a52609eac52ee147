"""Measuring what a plan wants, and adding it to the store."""
