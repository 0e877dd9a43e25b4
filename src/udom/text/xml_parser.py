"""Lenient parsing of publishers' XML.

The DTD is removed before parsing, so no external resource can be loaded.
"""

import re
from html.entities import html5
from typing import NamedTuple

from lxml import etree
from w3lib.encoding import html_body_declared_encoding, read_bom

from udom.errors import UnreadableSourceError

type Element = etree._Element

_MAX_ENTITY_LENGTH = 100  # characters; a name stands for a letter or a phrase
_QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
_PROLOG = re.compile(
    rf"""(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^\[>"']++|{_QUOTED})*+"""
    rf"""(?:\[(?:<!--.*?-->|{_QUOTED}|[^\]"'])*+\]\s*+)?>)*+""",
    re.S,
)
_ENTITY_DECLARATION = re.compile(rf"""<!ENTITY\s++([\w.-]++)\s++(["'])([^<"']{{0,{_MAX_ENTITY_LENGTH}}})\2""")
_ENTITY_REFERENCE = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(#\d{1,8}|#x[\da-fA-F]{1,6}|[A-Za-z][\w.-]{0,40});)?", re.S
)
INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# JATS uses HTML's entity names, plus ISO's names for Greek letters in running text.
_GREEK_LETTERS = dict(
    zip("a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh".split(), "αβγδεζηθικλμνξοπρςστυφχψω", strict=True)
)
_NAMED_ENTITIES = {
    **{f"{name}gr": letter for name, letter in _GREEK_LETTERS.items()},
    **{f"{name.upper()}gr": letter.upper() for name, letter in _GREEK_LETTERS.items()},
    **{name[:-1]: text for name, text in html5.items() if name.endswith(";")},
}


class ParsedXml(NamedTuple):
    root: Element  # with namespaces removed from tag and attribute names
    unknown_entities: list[str]


def parse_xml(data: bytes) -> ParsedXml:
    """Parse `data`, resolving named entities and removing namespaces.

    Raises `UnreadableSourceError` if the XML is malformed or nested too deeply.
    """
    text = INVALID_XML_CHARACTER.sub("", _decode_xml(data))
    prolog = _PROLOG.match(text)
    assert prolog  # all its parts are optional
    unknown_names: dict[str, None] = {}
    declared_entities = {
        name: _resolve_entities(value, {}, {}) for name, _, value in _ENTITY_DECLARATION.findall(prolog[0])
    }
    text = "\n" * prolog[0].count("\n") + _resolve_entities(text[prolog.end() :], declared_entities, unknown_names)
    # Recovery is enabled only to accept namespace prefixes that the DTD would have declared.
    parser = etree.XMLParser(resolve_entities=False, recover=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError:
        root = None
    fatal_errors = [log_entry for log_entry in parser.error_log if log_entry.level_name == "FATAL"]
    if fatal_errors and fatal_errors[0].type_name == "ERR_RESOURCE_LIMIT":
        raise UnreadableSourceError("over_limit", "its elements are nested hundreds deep, or a value is megabytes long")
    if fatal_errors or root is None:
        cause = (
            f"line {fatal_errors[0].line}: {fatal_errors[0].message.strip()}" if fatal_errors else "it has no element"
        )
        raise UnreadableSourceError("malformed", f"the XML is cut short or not well-formed ({cause[:150]})")
    for element in root.iter():
        element.tag = _strip_namespace(element.tag)
        for name, value in element.items():
            if ":" in name or "}" in name:
                element.set(_strip_namespace(str(name)), value)
    return ParsedXml(root, list(unknown_names))


def get_normalized_text(element: Element | None) -> str:
    """Return all text in `element` with white space collapsed, or "" for None."""
    return "" if element is None else " ".join("".join(map(str, element.itertext())).split())


def _strip_namespace(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2] or "_"


def _decode_xml(data: bytes) -> str:
    """Decode `data`, preferring a byte-order mark and UTF-8 to the declared encoding.

    An editor may have saved the file in another encoding than it declares.
    """
    encoding, byte_order_mark = read_bom(data)
    if encoding and byte_order_mark:
        return data[len(byte_order_mark) :].decode(encoding, "replace")
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="replace")
    if 2 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore")):  # UTF-8 with an invalid byte
        return text
    declared = html_body_declared_encoding(data) or "utf"
    return data.decode("cp1252" if declared.startswith("utf") else declared, "replace")


def _resolve_entities(text: str, declared_entities: dict[str, str], unknown_names: dict[str, None]) -> str:
    """Replace named entities with numeric references, and escape bare ampersands.

    Undefined entities are removed and added to `unknown_names`.
    """

    def replace_reference(match: re.Match[str]) -> str:
        name = match[1]
        if name is None:
            return "&#38;" if match[0] == "&" else match[0]
        if name[0] == "#":
            code = int(name[2:], 16) if name[1] == "x" else int(name[1:])
            return " " if code > 0x10FFFF or INVALID_XML_CHARACTER.match(chr(code)) else match[0]
        if name in declared_entities:
            return declared_entities[name]
        if (characters := _NAMED_ENTITIES.get(name.removeprefix("b."))) is None:
            unknown_names[name] = None
        return "".join(f"&#{ord(character)};" for character in characters or "")

    return _ENTITY_REFERENCE.sub(replace_reference, text)
