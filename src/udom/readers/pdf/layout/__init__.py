"""Layout analysis: grouping of text runs into lines and blocks in reading order."""
