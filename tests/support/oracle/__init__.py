"""Executes a job with NumPy and h5py, under Riffle's stricter rules. Shares no code with Riffle."""

from .job import evaluate

__all__ = ["evaluate"]
