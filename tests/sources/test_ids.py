import pytest

from udom.text.identifiers.arxiv import parse_arxiv_file_stem, parse_arxiv_id


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        ("2401.00001", "2401.00001"),
        (" ARXIV: 2401.00001V12.\n", "2401.00001v12"),
        ("0704.0001", "0704.0001"),
        ("1412.00001", "1412.0001"),
        ("2401.00001v2.pdf", "2401.00001v2"),
        ("2401.00001.ps.gz", "2401.00001"),
        ("hep-th/9901001v2", "hep-th/9901001v2"),
        ("HEP-TH//9901001", "hep-th/9901001"),
        ("solv-int/9901001", "solv-int/9901001"),
        ("math.GT/0309136", "math/0309136"),
        ("math-ph/0309036", "math-ph/0309036"),
        ("cond-mat.supr-con/0309136", "cond-mat/0309136"),
        *[(f"https://arxiv.org/{route}/2401.00001v3", "2401.00001v3") for route in ("abs", "pdf", "html", "src", "ps")],
        ("arxiv.org/e-print/2401.00001", "2401.00001"),
        ("www.arxiv.org/format/2401.00001/", "2401.00001"),
        ("http://export.arxiv.org/pdf/hep-th/9901001.pdf?download=1", "hep-th/9901001"),
        ("<https://arxiv.org/html/2401.00001v1/#S2.E1>", "2401.00001v1"),
        ("https://arxiv.org/abs/arXiv:2401.00001", "2401.00001"),
        ("https://arxiv.org/abs/hep-th%2F9901001", "hep-th/9901001"),
        ("ar5iv.org/abs/2401.00001", "2401.00001"),
        ("https://ar5iv.labs.arxiv.org/html/2401.00001", "2401.00001"),
        ("10.48550/arXiv.2401.00001", "2401.00001"),
        ("doi:10.48550/ARXIV.2401.00001", "2401.00001"),
        ("https://doi.org/10.48550/arXiv.hep-th/9901001", "hep-th/9901001"),
        ("arXiv:1501.00001v1  [hep-th]  1 Jan 2015", "1501.00001v1"),
        ("arXiv:2401.00001 [cs.CL]", "2401.00001"),
        ("[2401.00001v2]", "2401.00001v2"),
        ("arXiv preprint arXiv:2401.00001", "2401.00001"),
        ("CoRR, abs/2401.00001", "2401.00001"),
        ("oai:arXiv.org:hep-th/9901001", "hep-th/9901001"),
        ("hep–th/9901001", "hep-th/9901001"),
    ],
)
def test_pasted_id_is_normalized(pasted, expected):
    assert str(parse_arxiv_id(pasted)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "2413.00001",
        "2401.00000",
        "2401.000001",
        "0612.0001",
        "2301.1234",
        "1412.12345",
        "2401.00001v0",
        "2401.00001v01",
        "hep-th/9901000",
        "papers/9901001",
        "papers/2401.00001.pdf",
        "https://notarxiv.org/abs/2401.00001",
    ],
)
def test_invalid_id_is_rejected(text):
    assert parse_arxiv_id(text) is None


@pytest.mark.parametrize(
    ("stem", "expected"),
    [("arXiv-2401.00001v2", "2401.00001v2"), ("arXiv-hep-th9901001v1", "hep-th/9901001v1"), ("notes", "None")],
)
def test_id_is_parsed_from_file_stem(stem, expected):
    assert str(parse_arxiv_file_stem(stem)) == expected
