"""Costs that do not depend on the size of the data."""
