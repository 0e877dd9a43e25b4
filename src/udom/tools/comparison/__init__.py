"""The `compare` tool: what several papers have in common, side by side."""
