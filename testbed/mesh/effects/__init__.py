"""Carries events out."""
