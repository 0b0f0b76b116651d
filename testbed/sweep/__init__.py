"""Runs the points of a sweep in local processes or on Dask, and sums up their figures."""
