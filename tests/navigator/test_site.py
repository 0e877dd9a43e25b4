import json
import re
from pathlib import Path

import httpx
import pytest
from support.builders import make_component, make_paragraph
from support.navigator_papers import XSS_SVG, build_xss_document, replace_components
from typer.testing import CliRunner

import udom.navigator
from udom.errors import UdomError
from udom.model import Theorem
from udom.navigator import add_viewer_paper, prepare_viewer_paper, write_viewer
from udom.navigator.assets import load_assets
from udom.navigator.bundler import bundle_modules
from udom.navigator.clipboard import build_clipboard_texts
from udom.quality.dimensions import DIMENSIONS

SCRIPTS_DIRECTORY = Path(udom.navigator.__file__).parent / "web" / "scripts"


def parse_data_script(script_path):
    return json.loads(json.loads(re.search(r"JSON\.parse\((.*)\);", script_path.read_text())[1]))


def test_bundled_modules_run_in_dependency_order_and_separate_scopes():
    import quickjs

    script = bundle_modules(
        {
            "main.js": 'import { twice } from "./a/b.js";\nconst own = 1;\nglobalThis.result = twice() + own;\n',
            "a/b.js": 'import { own } from "../c.js";\nexport function twice() { return 2 * own; }\n',
            "c.js": "export const own = 20;\n",
        }
    )
    assert quickjs.Context().eval(script + "result") == 41


def test_every_imported_name_is_exported_and_used():
    """Check imports statically: a browser would reject a wrong name, but in the bundle it is only undefined."""
    for path in SCRIPTS_DIRECTORY.rglob("*.js"):
        text = path.read_text("utf-8")
        for names, imported_path in re.findall(r'import \{(.*?)\} from "(.*?)"', text, re.DOTALL):
            for name in re.findall(r"\w+", names):
                assert re.search(
                    rf"^export [\w ]+ {name}\b", (path.parent / imported_path).read_text("utf-8"), re.MULTILINE
                )
                assert len(re.findall(rf"\b{name}\b", text)) > 1, f"{path.name} does not use {name}"


def test_page_thresholds_equal_the_quality_thresholds():
    table = re.search(r"THRESHOLDS = \{(.*?)\}", (SCRIPTS_DIRECTORY / "format.js").read_text("utf-8"), re.DOTALL)[1]
    page_thresholds = {name: float(value) for name, value in re.findall(r"(\w+): ([\d.]+)", table)}
    assert page_thresholds == {name: rule.threshold for name, rule in DIMENSIONS.items()}


def test_navigator_css_classes_do_not_collide_with_katex():
    files = load_assets()
    navigator_classes = set(re.findall(rb"\.([a-z][\w-]+)", files["viewer.files/navigator.css"]))
    katex_classes = set(re.findall(rb"\.([a-z][\w-]+)", files["viewer.files/vendor/katex/katex.min.css"])) | {b"text"}
    assert navigator_classes & katex_classes == {b"katex", b"katex-display", b"woff2"}


def test_papers_accumulate_and_names_are_not_used_as_paths(populated_home, tmp_path):
    for name, title in (("../up", "First"), ("a/b", "Second"), ("../up", "Third")):
        add_viewer_paper(
            tmp_path, prepare_viewer_paper(populated_home.sample.model_copy(update={"title": title}), {}, None), name
        )
    write_viewer(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["viewer.files", "viewer.html"]
    papers = parse_data_script(tmp_path / "viewer.files" / "site.js")["papers"]
    assert [(paper["name"], paper["title"]) for paper in papers] == [("../up", "Third"), ("a/b", "Second")]


def test_svg_and_html_figures_are_not_written_as_files(populated_home):
    files = {"figures/drawn.svg": XSS_SVG, "figures/page.html": b"<script></script>"}
    assert set(prepare_viewer_paper(build_xss_document(populated_home.sample), files, b"no PDF").files) == {
        "document.js",
        "copies.js",
    }


def test_foreign_viewer_page_is_not_overwritten(tmp_path):
    (tmp_path / "viewer.html").write_text("mine")
    with pytest.raises(UdomError, match="was not written by UDOM"):
        write_viewer(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_clipboard_text_has_the_whole_theorem_without_internal_links(populated_home):
    theorem = make_component(Theorem, "By {citation:ref:1|[1]},", id="thm:1", label="Lemma 1")
    document = replace_components(
        populated_home.sample, [theorem, make_paragraph("$x$ is 5%.", id="p", parent="thm:1")], retracted=True
    )
    assert build_clipboard_texts(document, component_id="thm:1") == {
        "thm:1": {
            "markdown": "**Lemma 1.** By [1],\n\n$x$ is 5%.",
            "github": "**Lemma 1.** By [1],\n\n$`x`$ is 5%.",
            "latex": "\\begin{lemma}\nBy [1],\n\n$x$ is 5\\%.\n\\end{lemma}",
        }
    }


def test_server_serves_only_navigator_assets(navigator_url):
    with httpx.Client(base_url=navigator_url, timeout=60) as client:
        page = client.get("/")
        assert "script-src 'self';" in page.headers["Content-Security-Policy"]
        assert "unsafe" not in page.headers["Content-Security-Policy"]
        assert client.get("/", headers={"If-None-Match": page.headers["ETag"]}).status_code == 304
        assert client.get("/viewer.files/%2e%2e/site.py").status_code == 404
        assert client.get("/api/copies", params={"paper": "sample", "component": "eq:99"}).status_code == 404


def test_viewer_command_reports_an_unknown_batch(populated_home):
    from udom.cli import app

    result = CliRunner().invoke(app, ["viewer", "run-none", "--home", str(populated_home.home)])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "run-none" in result.stderr
