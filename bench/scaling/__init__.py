"""How time and memory grow with the number of ranks, rows, chunks and files."""
