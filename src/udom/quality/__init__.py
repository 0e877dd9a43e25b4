"""Grading of a document: nine scored dimensions, and the issues that cap the grade at B."""

from udom.quality.grade import grade_document

__all__ = ["grade_document"]
