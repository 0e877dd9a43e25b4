"""Handlers for TeX and LaTeX commands, by topic. Importing a module registers its handlers."""
