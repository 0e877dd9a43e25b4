"""Text utilities that readers, fusion and tools share."""
