"""The worker process, which `udom worker` starts."""
