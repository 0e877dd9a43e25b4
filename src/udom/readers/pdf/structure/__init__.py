"""Classification of blocks, and their conversion to typed components."""
