"""Converts papers: runs readers, fusion and grading in subprocesses with time and memory limits."""
