"""Factories for a minimal article in publishers' XML formats."""

from support.file_factories import SAMPLE_TEXT

NAMESPACES = 'xmlns:mml="http://www.w3.org/1998/Math/MathML" xmlns:xlink="http://www.w3.org/1999/xlink"'
TITLE = "<title-group><article-title>Moss growth</article-title></title-group>"
BODY = f"<p>{SAMPLE_TEXT}</p>"


def make_jats(body=BODY, meta=TITLE, back="", after="", doctype="", **ids):
    """Return a JATS article. With `body=None`, it is the response for a closed-access article."""
    id_elements = "".join(f'<article-id pub-id-type="{scheme}">{value}</article-id>' for scheme, value in ids.items())
    front = f"<front><article-meta>{id_elements}{meta}</article-meta></front>"
    body = "" if body is None else f"<body>{body}</body>"
    return f"{doctype}<article {NAMESPACES}>{front}{body}<back>{back}</back>{after}</article>".encode()


def make_elsevier_xml(
    body=f"<ce:para>{SAMPLE_TEXT}</ce:para>", head="", floats="", tail="", core="", doi="10.1016/j.moss.1"
):
    prefixes = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in ("ce", "sb", "sa", "xocs", "prism", "dc"))
    head = f"<head><ce:title>Moss growth</ce:title>{head}</head>"
    parts = f"<ce:floats>{floats}</ce:floats>{head}<body><ce:sections>{body}</ce:sections></body><tail>{tail}</tail>"
    text = "" if body is None else f"<xocs:doc><article><item-info/>{parts}</article></xocs:doc>"
    record = f"<prism:doi>{doi}</prism:doi><pii>S0000-0000(24)00001-X</pii><dc:title>Moss growth</dc:title>{core}"
    return (
        f'<full-text-retrieval-response xmlns="urn:api" {prefixes} {NAMESPACES}><coredata>{record}</coredata>'
        f"<originalText>{text}</originalText></full-text-retrieval-response>"
    ).encode()
