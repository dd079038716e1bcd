"""Tools from files, each run in a worker process."""
