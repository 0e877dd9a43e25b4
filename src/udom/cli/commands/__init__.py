"""The subcommands, as functions whose docstrings are their help text. `udom.cli` registers them."""
