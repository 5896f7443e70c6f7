"""Whole jobs, from file to file, beside the same work done with other tools."""
