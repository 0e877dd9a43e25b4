"""Tools that return the content of one paper."""
