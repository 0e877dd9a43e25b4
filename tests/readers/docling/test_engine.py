"""The engine's calls to Docling, against mock modules: Docling's models are too large for the test suite."""

import json
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from udom.errors import UnreadableSourceError
from udom.readers.docling import engine, read_with_docling

DOCUMENT = {
    "schema_name": "DoclingDocument",
    "body": {"children": [{"$ref": "#/texts/0"}, {"$ref": "#/texts/1"}]},
    "texts": [
        {"self_ref": "#/texts/0", "label": "section_header", "text": "Introduction", "level": 1},
        {"self_ref": "#/texts/1", "label": "section_header", "text": "Earlier surveys", "level": 2},
    ],
}


@pytest.fixture
def docling(monkeypatch):
    module = MagicMock(PdfPipelineOptions=SimpleNamespace, HeadingHierarchyOptions=SimpleNamespace)
    result = module.DocumentConverter.return_value.convert.return_value
    result.errors = []
    result.document.model_dump_json.return_value = json.dumps(DOCUMENT)
    for name in ("", ".datamodel", ".datamodel.base_models", ".datamodel.pipeline_options", ".document_converter"):
        monkeypatch.setitem(sys.modules, f"docling{name}", module)
    monkeypatch.setattr(engine, "is_docling_installed", lambda: True)
    yield module
    engine._get_converter.cache_clear()


def test_one_converter_with_heading_hierarchy_serves_all_papers(docling):
    for _ in range(3):
        assert [heading.level for heading in read_with_docling(b"%PDF-1.5").components] == [1, 2]
    assert docling.DocumentConverter.call_count == 1
    assert docling.PdfFormatOption.call_args.kwargs["pipeline_options"].heading_hierarchy_options.enabled


def test_a_failed_construction_is_not_cached(docling):
    docling.DocumentConverter.side_effect = [OSError("no models"), docling.DocumentConverter.return_value]
    with pytest.raises(UnreadableSourceError, match="Docling failed: no models"):
        read_with_docling(b"%PDF-1.5")
    assert len(read_with_docling(b"%PDF-1.5").components) == 2
