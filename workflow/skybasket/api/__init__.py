"""The Python API. The CLI and job files are thin layers over it."""
