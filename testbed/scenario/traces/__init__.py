"""Measured links and noise."""
