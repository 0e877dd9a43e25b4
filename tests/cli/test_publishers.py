import json
import subprocess
import sys

from support.article_factories import BODY, make_jats
from support.file_factories import SAMPLE_TEXT, make_simple_pdf, write_files

import udom

ENTRY = """<ref-list><ref><label>1</label><element-citation><person-group><name><surname>Stonecrop</surname>
<given-names>A</given-names></name></person-group><article-title>Cushions on granite walls</article-title>
<source>Journal of Lichens</source><year>2019</year></element-citation></ref></ref-list>"""


def test_jats_and_pdf_in_one_directory_are_fused(tmp_path):
    pdf_bytes = make_simple_pdf(
        f"{SAMPLE_TEXT} References 1. A. Stonecrop, 2019. Cushions on granite walls. J. Lichens."
    )
    write_files(tmp_path, {"moss/a.nxml": make_jats(back=ENTRY), "moss/b.pdf": pdf_bytes})
    document = udom.convert(tmp_path / "moss")
    paragraph, *_, entry = document.components
    assert {source: stats.status for source, stats in document.source_stats.items()} == {"jats": "used", "pdf": "used"}
    assert (paragraph.source, paragraph.position.boxes[0].page) == ("jats", 1) and document.quality.coverage > 0.95
    assert entry.text == "Stonecrop A. Cushions on granite walls. Journal of Lichens. 2019." and entry.position.boxes


def run_udom(*arguments):
    result = subprocess.run([sys.executable, "-m", "udom", *map(str, arguments)], capture_output=True, encoding="utf-8")
    return result.returncode, result.stdout, result.stderr


def test_each_article_of_a_set_is_a_paper(tmp_path):
    write_files(
        tmp_path, {"set.xml": b"<set>" + make_jats() + make_jats(None) + make_jats("<p>Third.</p>") + b"</set>"}
    )
    status, _, messages = run_udom("convert", tmp_path / "set.xml", "-o", tmp_path / "out", "-j", "1")
    assert status == 1 and "error: set-2: the full text is closed" in messages
    assert "Third." in (tmp_path / "out/set-3/document.md").read_text("utf-8")


def test_all_ids_of_an_article_resolve_to_one_stored_paper(host, tmp_path):
    meta = "<title-group><article-title>RETRACTED: Moss growth</article-title></title-group>"
    article = make_jats(BODY, meta, pmcid="7", pmid="12345", doi="10.1000/Moss")
    record = {"pmcid": "PMC7", "pmid": 12345, "doi": "10.1000/Moss"}
    host.set_responses("/pmc/tools/idconv/api/v1/articles/", json.dumps({"records": [record]}).encode())
    host.set_responses("/europepmc/europepmc/webservices/rest/PMC7/fullTextXML", article)
    write_files(tmp_path, {"saved.xml": article})
    assert run_udom("ingest", "PMC7", "12345", "doi:10.1000/MOSS", tmp_path / "saved.xml", "-j", "1")[0] == 0
    assert [paper["paper"] for paper in json.loads(run_udom("list", "--json")[1])] == ["10.1000/moss"]
    assert "RETRACTED" in run_udom("show", "pmid:12345")[1]
