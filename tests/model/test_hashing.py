from support.builders import make_document, make_paragraph, make_parse_result, make_table

from udom.model import Document, content_hash
from udom.writers import to_json


def test_hash_depends_on_content_but_not_id_or_source():
    assert content_hash(make_paragraph("Same.", "html", id="p1", confidence=0.5)) == content_hash(
        make_paragraph("Same.")
    )
    assert content_hash(make_paragraph("Same.")) != content_hash(make_paragraph("Sane."))
    assert content_hash(make_table([["a", "1"]])) != content_hash(make_table([["a", "2"]]))


def test_hashes_survive_json_round_trip():
    serialized = to_json(
        make_document(make_parse_result("latex", [make_paragraph("Let $x$ be."), make_table([["a", "1"]])]))
    )
    components = Document.model_validate_json(serialized).components
    assert [component.hash for component in components] == [content_hash(component) for component in components]
