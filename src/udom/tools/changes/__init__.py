"""The `diff` tool: what changed between two versions of a paper."""
