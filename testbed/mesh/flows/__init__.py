"""Starts flows, and counts what they carry."""
