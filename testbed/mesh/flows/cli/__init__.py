"""Flows with an end on a user's image, which are run through OpenThread's command line."""
