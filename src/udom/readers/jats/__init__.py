"""Reader for JATS, the XML format of journal articles."""

from udom.readers.jats.reader import parse_article_xml, read_article, read_jats, read_publisher_article

__all__ = ["parse_article_xml", "read_article", "read_jats", "read_publisher_article"]
