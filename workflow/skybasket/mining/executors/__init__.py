"""Where a plan is searched: on this machine's threads, or on a Dask cluster."""
