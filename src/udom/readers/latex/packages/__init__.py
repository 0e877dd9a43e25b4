"""Handlers for packages whose commands cannot be defined in TeX in `prelude/`."""
