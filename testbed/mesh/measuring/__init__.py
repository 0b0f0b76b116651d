"""Turns what a run counts into figures."""
