"""Text becomes values, each of which knows where it was written."""
