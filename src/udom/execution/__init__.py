"""A pool of killable subprocesses with time and memory limits."""
