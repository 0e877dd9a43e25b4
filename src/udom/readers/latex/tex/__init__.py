"""The TeX core: tokens, input, macros, groups and quantities. It is independent of the document model."""
