"""What the benchmark's scripts share. It needs only Python's standard library."""
