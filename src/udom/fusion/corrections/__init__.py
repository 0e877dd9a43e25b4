"""Passes that correct the merged components, most of them against the PDF."""
