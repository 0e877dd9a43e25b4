"""Check that the API reference and the architecture page match the code."""

import annotationlib
import inspect
import pkgutil
import re
from functools import reduce
from pathlib import Path

import udom

DOCS = Path(__file__).parents[2] / "docs"
PACKAGE = Path(udom.__file__).parent


def test_api_reference_lists_existing_names_and_parameters(tmp_path):
    entries = re.findall(r"`((?:udom|Library)\.[\w.]+)(?:\((.*?)\))?`", (DOCS / "api.md").read_text("utf-8"))
    assert {f"udom.{name}" for name in udom.__all__} <= {name for name, _ in entries}
    with udom.Library(home=tmp_path) as library:
        for name, parameters in entries:
            root, *attributes = name.split(".")
            target = reduce(getattr, attributes, library) if root == "Library" else pkgutil.resolve_name(name)
            if parameters and target is not udom.Library:
                expected = [parameter.partition("=")[0].strip("* ") for parameter in parameters.split(",")]
                signature = inspect.signature(target, annotation_format=annotationlib.Format.STRING)
                assert list(signature.parameters)[: len(expected)] == expected, name


def test_architecture_page_matches_the_tree():
    paths = set(re.findall(r"`([\w/]+(?:/|\.py))`", (DOCS / "architecture.md").read_text("utf-8")))
    assert [path for path in paths if not (PACKAGE / path).exists()] == []
    top_level = {f"{path.name}/" if path.is_dir() else path.name for path in PACKAGE.glob("[a-z]*")}
    assert top_level - {"py.typed"} <= paths
