"""Serves the page of a run on loopback, and lets it steer the run."""
