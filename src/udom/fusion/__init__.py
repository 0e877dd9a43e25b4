"""Fusion of the parse results of one to three sources into one list of components."""

from udom.fusion.fuse import FusionResult, fuse_sources

__all__ = ["FusionResult", "fuse_sources"]
