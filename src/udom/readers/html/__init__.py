"""Reader for the HTML pages that LaTeXML generates for arXiv and ar5iv."""

from udom.readers.html.reader import read_html

__all__ = ["read_html"]
