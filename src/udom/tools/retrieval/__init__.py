"""Tools that search across papers."""
