"""Shows how far a computation has come."""


def report(pass_number: int, pass_count: int, rows_done: int, rows: int, row_bytes: int) -> None:
    """For the engine to call."""
