"""The Dask executor: the same kernels and tasks as on threads, on other machines."""
