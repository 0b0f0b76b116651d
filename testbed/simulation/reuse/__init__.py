"""Lets a run start from the mesh that an earlier one has formed."""
