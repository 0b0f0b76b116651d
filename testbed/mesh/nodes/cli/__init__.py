"""Runs Thread on a user's image, through OpenThread's command line."""
