import pytest

from udom.errors import UdomError
from udom.sources.links import parse_pdf_link
from udom.text.identifiers.parser import parse_identifier


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" pmc7898133 ", "PMC7898133"),
        ("PMCID: PMC7898133.2", "PMC7898133"),
        ("https://www.ncbi.nlm.nih.gov/pmc/articles/PMC7898133/pdf/a.pdf", "PMC7898133"),
        ("https://europepmc.org/article/PMC/7898133", "PMC7898133"),
        ("33583266", "pmid:33583266"),
        ("pii:S0000-0000(24)00001-X", "pii:S000000002400001X"),
        ("PMID: 12", "pmid:12"),
        ("https://pubmed.ncbi.nlm.nih.gov/33583266/?from=x", "pmid:33583266"),
        ("doi: 10.1007/BF01.", "10.1007/bf01"),
        ("10.1007/BF01\u00a0.", "10.1007/bf01"),
        ("<https://doi.org/10.1007/BF01.?via=x>", "10.1007/bf01"),
        ("<https://doi.org/10.1016%2FS0(97)7?via=x>", "10.1016/s0(97)7"),
        ("10.1002/(SICI)1:3<4::AID>3.0.CO;2-#", "10.1002/(sici)1:3<4::aid>3.0.co;2-#"),
        ("https://www.nature.com/articles/s41598-1", "10.1038/s41598-1"),
        ("https://www.sciencedirect.com/science/article/abs/pii/S000000002400001X?via=a", "pii:S000000002400001X"),
        ("https://www.nature.com/articles/sdata201618", "10.1038/sdata.2016.18"),
        ("https://www.nature.com/articles/onc2011282#Sec1", "10.1038/onc.2011.282"),
        ("nature.com/articles/bjc197233/", "10.1038/bjc.1972.33"),
        ("https://www.nature.com/articles/palcomms201514", "10.1057/palcomms.2015.14"),
        ("https://www.nature.com/articles/nsmb.1371", "10.1038/nsmb.1371"),
        ("https://www.nature.com/articles/nphoton.2012.123", "10.1038/nphoton.2012.123"),
        ("https://www.nature.com/articles/481237a", "10.1038/481237a"),
        ("https://www.nature.com/articles/35057062", "10.1038/35057062"),
        ("https://www.nature.com/articles/nature20101", "10.1038/nature20101"),
        ("https://www.nature.com/articles/srep19985", "10.1038/srep19985"),
        ("https://www.nature.com/articles/nphys2012", "10.1038/nphys2012"),
        ("https://www.sciencedirect.com/science/article/pii/0022283681900875", "pii:0022283681900875"),
        ("https://linkinghub.elsevier.com/retrieve/pii/037026939190123K", "pii:037026939190123K"),
        ("https://pmc.ncbi.nlm.nih.gov/articles/PMC7898133.1/", "PMC7898133"),
        ("https://ieeexplore.ieee.org/document/123/", "ieee:123"),
        ("10.48550/arXiv.2401.00001", "2401.00001"),
        ("doi: https://doi.org/10.48550/arXiv.2401.00001", "2401.00001"),
    ],
)
def test_pasted_id_is_normalized(text, expected):
    identifier = parse_identifier(text)
    assert (str(identifier), parse_identifier(identifier.name)) == (expected, identifier)


@pytest.mark.parametrize("text", ["pmc7.2", "PMCID: PMC7.2", "https://pmc.ncbi.nlm.nih.gov/articles/PMC7.2/"])
def test_pmcid_keeps_its_version(text):
    assert parse_identifier(text).name == "PMC7.2"


def test_nature_id_without_journal_code_is_rejected():
    url = "https://www.nature.com/articles/1205678"
    assert parse_identifier(url) is None
    with pytest.raises(UdomError, match="pass the DOI"):
        parse_pdf_link(url)


@pytest.mark.parametrize(
    "text",
    [
        "2024",
        "PMC",
        "10.1016/../../other",
        "10.1007/a OR b",
        "pii:S0000-0000(20)00000",
        "10.1007/a\u00a0b",
        "10.1103/\u00a0.",
        "https://doi.org/10.1016/%2e%2e/other",
        "https://doi.org.x.test/10.1016/a",
        "https://x.test/10.1016/a.pdf",
        "https://www.nature.com/articles/s41598-1.pdf",
        "https://www.nature.com/articles/nsmb.1371.pdf",
    ],
)
def test_invalid_id_is_rejected(text):
    assert parse_identifier(text) is None
