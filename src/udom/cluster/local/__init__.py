"""A complete cluster on one machine, run from the installed server executables."""
