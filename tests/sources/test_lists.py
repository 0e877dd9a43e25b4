import pytest
from support.file_factories import make_simple_pdf, write_files

from udom.errors import UdomError
from udom.sources.bundle import BadInput
from udom.sources.lists import read_list

A, B, OLD = "2401.00010", "2402.12345v2", "hep-th/9901001"
LISTS = {
    "lines": f"{A}\n{B}\n{OLD}\n",
    "comments": f"# to read, by id\n\n{A}  # soon\n% 2403.00001\n{B}\n---\n{OLD}\n{A}",
    "one line": f"{A}, {B}; {OLD}",
    "a JSON array": f'[\n"{A}",\n"{B}",\n"{OLD}"\n]',
    "Markdown": f"- [Moss](https://arxiv.org/abs/{A})\n2. arXiv:{B} Lichen.\n* [x] Fern (arXiv:{OLD}).",
    "a lone header": f"arXiv ID\n{A}\n{B}\n{OLD}",
    "no header": f"Moss,{A}\nLichen,2402.12345,https://arxiv.org/pdf/{B}\nFern,{OLD}",
    "a table": f'title,abstract,arxiv_id\n"Moss, again","Unlike\n2403.00001",{A}\nLichen,,{B}\n,,\nFern,,{OLD}',
    "a title and semicolons": f"My papers, by id\n\nID;Link\n1;arxiv.org/abs/{A}\n2;arxiv.org/abs/{B}\n3;{OLD}",
    "tabs": f"Year\teprint\n2024\t{A}\n2024\t{B}\n1999\t{OLD}",
    "a reference manager's table": f"Key,DOI,Url,Extra\nk,10.48550/arXiv.{A},,\nl,10.1000/x,http://x.test/a,arXiv:{B}"
    f" [cs]\nm,,http://arxiv.org/abs/{OLD},",
    "a shortened id beside its link": f"id;url\n2401,0001;arxiv.org/abs/{A}\n{B};\n{OLD};",
    "BibTeX": f"""% mine
@string{{x = "y"}}
@misc{{a, abstract = {{Unlike 2403.00001}}, month = jan, eprint = {{{A}}}, archivePrefix = {{arXiv}}}}
@Article{{a, journal = "arXiv preprint arXiv:{B}", publisher = undefined}}
@comment{{nothing}}
@article{{c, journal = {{CoRR}}, howpublished = {{\\url{{https://arxiv.org/abs/{OLD}}}}}}}""",
}


def read_list_text(text, base_directory, encoding="utf-8"):
    return read_list(text.encode(encoding), "list", base_directory)


@pytest.mark.parametrize("form", LISTS)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_list_formats_yield_same_papers(tmp_path, form, encoding, line_end):
    assert list(map(str, read_list_text(LISTS[form].replace("\n", line_end), tmp_path, encoding))) == [A, B, OLD]


def test_paths_are_relative_to_list_and_urls_are_not_split(tmp_path):
    write_files(tmp_path, {"größe, 2401.00001.pdf": make_simple_pdf()})
    path, link = tmp_path / "größe, 2401.00001.pdf", "https://x.test/a.pdf?id=1,2"
    assert read_list_text(f"{path.name}\n{link}", tmp_path) == [path, link]
    assert read_list_text(f'title,file,url\nMoss,"{path.name}",\nFern,,"{link}"', tmp_path, "cp1252") == [path, link]


@pytest.mark.parametrize(
    ("text", "location"),
    [
        (f"{A}\n\ngone.pdf", "line 3"),
        (f"id,title\n{A},Moss\n,Fern", "line 3"),
        (f"@misc{{a, eprint={{{A}}}}}\n@book{{b, title={{Ferns}}}}", "entry b"),
        (f"@misc{{a, eprint={{{A}}}}}\n@book{{b, title={{Ferns", "entry b"),
    ],
)
def test_record_without_id_is_reported_with_location(tmp_path, text, location):
    first, bad_input = read_list_text(text, tmp_path)
    assert (str(first), bad_input.name) == (A, f"list, {location}")


@pytest.mark.parametrize(
    "line",
    [
        "2301.1",
        "2301.1234",
        "2301,1234",
        "https://arxiv.org/abs/2301.1234",
        "arXiv:2301.1234v2",
        "1412.698",
        "1412.06980",
        "14126980",
        "2301.1234500000001",
        "2.30E+03",
    ],
)
@pytest.mark.parametrize("form", ["{}\n2402.12345", "id;note\n{};\n2402.12345;"])
def test_damaged_id_never_resolves_to_another_paper(tmp_path, line, form):
    damaged, valid_id = read_list_text(form.format(line), tmp_path)
    assert isinstance(damaged, BadInput) and str(valid_id) == "2402.12345"


def test_a_damaged_id_is_neither_dropped_nor_replaced_by_a_paper_that_a_note_names(tmp_path):
    valid_id, damaged = read_list_text("2301.1, 2402.12345", tmp_path)
    assert str(valid_id) == "2402.12345" and "perhaps 2301.10000" in damaged.reason
    assert read_list_text("id,note\n2301.1,extends 2402.12345", tmp_path)[0].reason == damaged.reason


@pytest.mark.parametrize(
    "text",
    [
        "33369114\nPMC7898133\n10.1016/S0140-6736(20)30183-5",
        "pmid:33369114\nMoss (PMC7898133).\n[Fern](https://doi.org/10.1016/S0140-6736(20)30183-5)",
        "PMID,Title,PMCID,DOI\n33369114,a,,\n1,b,PMC7898133,10.1000/b\n2,c,,10.1016/S0140-6736(20)30183-5",
        "@misc{a, pmid={33369114}}\n@misc{b, pmcid={PMC7898133}}\n@misc{c, doi={10.1016/S0140-6736(20)30183-5}}",
    ],
)
def test_article_ids_are_parsed(tmp_path, text):
    assert list(map(str, read_list_text(text, tmp_path))) == [
        "pmid:33369114",
        "PMC7898133",
        "10.1016/s0140-6736(20)30183-5",
    ]


def test_list_without_base_directory_rejects_paths(tmp_path):
    write_files(tmp_path, {"a.pdf": make_simple_pdf()})
    (bad_input,) = read_list_text(str(tmp_path / "a.pdf"), None)
    assert isinstance(bad_input, BadInput)


def test_an_id_that_may_be_rounded_is_not_guessed(tmp_path):
    rounded, valid_id = read_list_text("1706.04\n811.1376", tmp_path)
    assert isinstance(rounded, BadInput) and "spreadsheet" in rounded.reason
    assert str(valid_id) == "0811.1376"


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "no paper"), (b"# none\n", "no paper"), (b"id,title\n", "no paper"), (b"PK\3\4\0\0\xff", "CSV")],
)
def test_file_without_records_is_rejected(tmp_path, data, message):
    with pytest.raises(UdomError, match=message):
        read_list(data, "list", tmp_path)
