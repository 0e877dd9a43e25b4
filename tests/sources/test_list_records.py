import io
import json
import zipfile

import openpyxl
import pytest
from support.file_factories import make_simple_pdf, write_files

from udom.errors import UdomError
from udom.sources import lists
from udom.sources.bundle import BadInput
from udom.sources.lists import parse_records, read_list, uploads
from udom.sources.uploads import Upload

PREPRINT, DOI = "2401.00010", "10.1000/fern_1"
CITED = "arXiv:2403.00001"
ROWS = [
    ["Title", "Abstract Note", "Notes", "Cited DOIs", "DOI", "Url", "Extra"],
    ["Moss", f"Unlike {CITED}", "", "10.1000/cited", "", f"https://arxiv.org/abs/{PREPRINT}", ""],
    [f"Reply to {CITED}", CITED, CITED, "10.1000/cited", "", "", f"Comments on {CITED}"],
    ["Fern", "", CITED, "", DOI, "https://x.test/?id=2403.00001", f"{CITED} disagrees"],
]
CSL_ITEMS = [
    {"id": "moss", "abstract": CITED, "number": f"arXiv:{PREPRINT}"},
    {"id": "reply", "title": f"Reply to {CITED}", "note": f"See {CITED}", "reference": [{"DOI": "10.1000/cited"}]},
    {"id": "fern", "DOI": DOI, "references": CITED},
]
# Each list has three records, and the second has no id: (content, location of the second record).
TEXT_LISTS = {
    "a.bib": (
        rf"""Saved by me@host (today)
@string{{Prefix = "10.1000/"}}
@comment{{
@misc{{old, eprint = {{2403.00001}}}}
}}
@article{{van Moss2024, abstract = {{Cite as
@misc{{cited, eprint = {{2403.00001}}}}
}}, % checked
 journal = {{arXiv preprint arXiv:{PREPRINT}}}}}
@article{{reply, title = {{Reply to {CITED}}}, note = {{See {CITED}}}, pages = {{2403.00001}}}} @article{{fern,
 doi = prefix # "fern{{\_}}1", eprint = {{2403.00001}}, eprinttype = {{zbl}}}}""",
        "entry reply",
    ),
    "a.ris": (
        f"""Provider: Moss Press
TY  - JOUR
AB  - Unlike
{CITED}
UR  - https://x.test/moss
UR  - https://arxiv.org/abs/{PREPRINT}
TY  - JOUR
TI  - Reply to {CITED}
N1  - {CITED}
L3  - https://doi.org/10.1000/cited
C2  - 2019
ER  -

TY  - JOUR
AN  - 2403.00001
DO  - {DOI}""",
        "line 7",
    ),
    "a.json": (json.dumps(CSL_ITEMS, indent=1), "entry reply"),
    "one-line.json": (json.dumps({"items": CSL_ITEMS}), "entry reply"),
    "fenced.md": (f"```json\n{json.dumps(CSL_ITEMS)}\n```", "entry reply"),
    "a.jsonl": ("\n".join(map(json.dumps, CSL_ITEMS)), "entry reply"),
    "a.csv": ("\n".join(map(",".join, ROWS)), "line 3"),
    "titled.tsv": (f"Papers that cite {CITED} so far\n\n" + "\n".join(map("\t".join, ROWS)), "line 5"),
    "headerless.csv": (f"Moss,{PREPRINT},Unlike {CITED}\nReply,On {CITED}\nFern,{DOI},See {CITED}", "line 2"),
    "unclosed.csv": (f'title,id\nMoss,{PREPRINT}\n"Reply,2403.00001\nFern,{DOI}', "line 3"),
    "table.md": (
        f"| Title | Notes |\n|---|---|\n| [Moss](https://arxiv.org/abs/{PREPRINT}) | {CITED} |\n"
        f"| Reply | {CITED} |\n\n- Fern, {DOI}",
        "line 4",
    ),
}


def build_workbook(*sheets, number_format="General"):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for number, rows in enumerate(sheets, 1):
        sheet = workbook.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"]:
            cell.number_format = number_format
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def read_inputs(content, name="list", base_directory=None):
    inputs = read_list(content.encode() if isinstance(content, str) else content, name, base_directory)
    return [list_input.name if isinstance(list_input, BadInput) else str(list_input) for list_input in inputs]


@pytest.mark.parametrize("name", TEXT_LISTS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_only_identifying_fields_are_read(name, encoding, newline):
    text, location = TEXT_LISTS[name]
    assert read_inputs(text.replace("\n", newline).encode(encoding), name) == [PREPRINT, f"{name}, {location}", DOI]


def test_medline():
    text = """PMID- 11111
AB  - Unlike
      PMC - PMC9
LID - 10.1000/internal [pii]
LID - 10.1000/moss
      [doi]
CIN - Nature. doi: 10.1000/cited. PMID: 33333

PMID- 22222
EIN - doi: 10.1000/erratum
PMID- 44444
PMC - PMC7
"""
    assert read_inputs(text) == ["10.1000/moss", "pmid:22222", "PMC7"]


def test_xlsx_reads_every_sheet_with_records():
    content = build_workbook([[f"These extend {CITED}"]], [["My papers"], [], *ROWS], [["PMID"], [33583266]])
    assert read_inputs(content) == [PREPRINT, "list, sheet S2, row 5", DOI, "pmid:33583266"]


def test_xlsx_number_is_never_rounded_or_guessed():
    rows = [["arxiv"], [2401.0001], [1706.03762]]
    assert read_inputs(build_workbook(rows)) == ["list, sheet S1, row 2", "1706.03762"]
    assert read_inputs(build_workbook(rows, number_format="0.00")) == ["list, sheet S1, row 2", "1706.03762"]
    assert read_inputs(build_workbook(rows, number_format="0.00000")) == [PREPRINT, "1706.03762"]


def test_xlsx_uncompressed_size_is_limited(monkeypatch):
    monkeypatch.setattr(lists, "MAX_LIST_BYTES", 10_000)
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10_001)
    with pytest.raises(UdomError, match="uncompressed"):
        read_inputs(stream.getvalue())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("title,extra\nMoss,Publisher: Moss Press PMID: 12345 PMCID: PMC7", "pmid:12345"),
        ("title,pmid\nMoss,33583266.0", "pmid:33583266"),
        (f"title,ref\nMoss,{PREPRINT}", PREPRINT),
        (f"TI\tCR\tDI\nMoss\t10.1000/cited\t{DOI}", DOI),
        (f'title,doi,bibtex\nFern,{DOI},"\n@misc{{a, eprint={{2403.00001}}}}"', DOI),
        (f"title,doi\n#Fern,{DOI}\n# Moss,10.1000/moss", DOI),
        (f"id,title\nPMC7.1,{CITED}", "PMC7"),
        (f'[{{"arxivId": {PREPRINT}}}]', PREPRINT),
        ("@misc{a, eprint={12345}, eprinttype={pubmed}}", "pmid:12345"),
        ("TY  - JOUR\nAN  - 12345\nDB  - PubMed\nER  -", "pmid:12345"),
        (f"title,arxiv\nMoss,{PREPRINT} 2403.00001", "list, line 2"),
    ],
)
def test_field_spellings(text, expected):
    assert read_inputs(text) == [expected]


def test_record_fields():
    (record,) = parse_records(b"@misc{moss, title={Moss}, doi={10.1000/a}, pmid={12}, file={:a.pdf:PDF}}", "list", None)
    assert (record.key, record.title, record.attachments) == ("moss", "Moss", ("a.pdf",))
    assert list(map(str, record.identifiers)) == ["10.1000/a", "pmid:12"]


def test_broken_bibtex_entry_reports_its_error():
    text = f"@misc{{a, title={{Moss}} doi={{10.1000/a}}}}\n@misc{{b, title={{Open\n@misc{{c, doi={{{DOI}}}}}"
    missing_comma, unclosed, valid = read_list(text.encode(), "list", None)
    assert "syntax error" in missing_comma.reason
    assert (unclosed.name, str(valid)) == ("list, entry b", DOI)


@pytest.mark.parametrize(
    "template",
    [
        "@misc{a, eprint={ID}, file={:files/a_1.pdf:PDF}}",
        r"@misc{a, eprint={ID}, file={Snapshot:page.html:text/html;Full Text:files/a\_1.pdf:application/pdf}}",
        r"@misc{a, eprint={ID}, file={:files\\a_1.pdf:PDF}}",
        "arxiv,File Attachments\nID,page.html; supplement.pdf; missing.pdf; files/a_1.pdf",
        "TY  - JOUR\nDO  - 10.48550/arXiv.ID\nL1  - URI/files/a%5F1.pdf\nER  -",
    ],
)
def test_existing_attachment_is_preferred_to_the_id(tmp_path, template):
    text = template.replace("ID", PREPRINT).replace("URI", tmp_path.as_uri())
    write_files(tmp_path, {"page.html": b"<html><body>Sign in</body></html>"})
    assert read_inputs(text, base_directory=tmp_path) == [PREPRINT]
    write_files(tmp_path, {"files/a_1.pdf": make_simple_pdf(), "supplement.pdf": make_simple_pdf()})
    assert read_list(text.encode(), "list", tmp_path) == [tmp_path / "files/a_1.pdf"]
    assert read_inputs(text, base_directory=None) == [PREPRINT]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'[{{"abstract": "{CITED}",\n}}]', "invalid JSON at line"),
        (f'My papers\n[{{"abstract": "{CITED}"}}]', "JSON inside other text"),
        (f"<?xml version='1.0'?><abstract>{CITED}</abstract>", "XML"),
        ("FN Clarivate\nVR 1.0\nPT J\nCR Moss, DOI 10.1000/cited", "Web of Science"),
        (f"references:\n- id: a\n  abstract: {CITED}", "YAML"),
    ],
)
def test_unparsable_format_is_not_searched_for_ids(text, message):
    with pytest.raises(UdomError, match=message):
        read_inputs(text)


def test_uploads_are_lists_only_without_papers():
    bibliography = Upload("refs.bib", f"@misc{{a, doi={{{DOI}}}}}".encode())
    (identifier, empty), remaining = uploads.extract_lists([bibliography, Upload("empty.csv", io.BytesIO())])
    assert (str(identifier), empty.name, remaining) == (DOI, "empty.csv", [])
    for name in ("main.tex", "main.txt"):
        files = [bibliography, Upload(name, rb"\documentclass{article}")]
        assert uploads.extract_lists(files) == ([], files)


def test_uploaded_record_count_is_limited(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOADED_RECORDS", 2)
    assert len(uploads.extract_lists([Upload("a.txt", b"PMC1\nPMC2")])[0]) == 2
    (rejected,), _ = uploads.extract_lists([Upload("a.txt", b"PMC1\nPMC2\nPMC3")])
    assert "limit of 2 records" in rejected.reason


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("note={arXiv:2401.00010}", PREPRINT),
        ("note={arXiv preprint arXiv:2401.00010}", PREPRINT),
        ("note={{arXiv}: 2401.00010 [cs.CL].}", PREPRINT),
        (r"note={\url{https://arxiv.org/abs/2401.00010}}", PREPRINT),
        ("howpublished={arXiv preprint arXiv:2401.00010}", PREPRINT),
        ("note={doi:10.1000/fern_1}", DOI),
        ("note={arXiv:2401.00010}, doi={10.1000/fern_1}", DOI),
        ("note={Reply to arXiv:2401.00010}", None),
        ("note={arXiv:2401.00010 disagrees}", None),
        ("note={2019}", None),
    ],
)
def test_note_identifies_a_record_only_if_it_is_the_sole_id(fields, expected):
    (actual,) = read_list(f"@misc{{moss, title={{Moss}}, {fields}}}".encode(), "a.bib", None)
    assert (None if isinstance(actual, BadInput) else str(actual).removeprefix("doi:")) == expected
