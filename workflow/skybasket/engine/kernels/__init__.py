"""The compiled code. It reads and writes the records of `engine/records.py`, and never allocates."""
