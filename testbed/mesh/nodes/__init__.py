"""The nodes of a running mesh, and their consoles."""
