"""Tools that add, list, review and remove papers."""
