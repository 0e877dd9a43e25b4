"""Multi-page PDFs with the same arXiv stamp: a paper, and documents that reuse its pages."""

import random
import textwrap

from support.file_factories import SAMPLE_TEXT

ARXIV_NAME = "2401.00001v2"
LETTER, A4 = (612, 792), (595, 842)


def make_prose(seed, word_count=220):
    """Return sentences that share their words, but almost no phrase, with those of another `seed`."""
    words = sorted({word.strip(".,").lower() for word in SAMPLE_TEXT.split()})
    generator = random.Random(seed)
    sentences = (" ".join(generator.choices(words, k=20)) for _ in range(word_count // 20))
    return " ".join(f"{sentence.capitalize()}." for sentence in sentences)


def make_pdf(pages, sizes=None, stamp=ARXIV_NAME):
    """Return a PDF. Each page is a list of blocks, of which those that start with "# " are headings."""
    fonts = "<</F<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>/B<</Type/Font/Subtype/Type1/BaseFont/Times-Bold>>>>"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for index, (blocks, (width, height)) in enumerate(zip(pages, sizes or [LETTER] * len(pages), strict=True)):
        content = f"BT 12 TL 72 {height - 100} Td {' '.join(map(_render_block, blocks))} ET"
        if stamp and index == 0:
            content += f" BT /F 20 Tf 0 1 -1 0 32 240 Tm (arXiv:{stamp} [q-bio.PE] 2 Jan 2024) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {width} {height}]/Contents {4 + 2 * index} 0 R"
            f"/Resources<</Font{fonts}>>>>",
            f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        ]
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, source in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{source}\nendobj\n"
    return f"{text}{table}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n".encode()


def _render_block(block):
    if block.startswith("# "):
        return f"/B 13 Tf T* ({block[2:]}) Tj T* T*"
    return "/F 10 Tf " + " ".join(f"({line}) Tj T*" for line in textwrap.wrap(block, 100)) + " T*"


def make_first_page(title, seed):
    return [f"# {title}", "# Abstract", make_prose(seed, 60), "# 1 Introduction", make_prose(seed + 1)]


PAPER_PAGES = [
    make_first_page("Moss on Stone Walls", 10),
    ["# 2 Methods", make_prose(12), make_prose(13)],
    ["# 3 Results", make_prose(14), make_prose(15)],
    ["# Supplementary Material", "# 1 Sites", make_prose(16), make_prose(17)],
]
_OTHER_PAGES = [make_first_page("Ferns in Wells", 20), ["# 2 Counts", make_prose(22), make_prose(23)]]

PDFS_WITH_SAME_STAMP = {
    "full": make_pdf(PAPER_PAGES),
    "excerpt": make_pdf(PAPER_PAGES[:2]),
    "without-supplement": make_pdf(PAPER_PAGES[:3]),
    "selection": make_pdf(PAPER_PAGES[::2]),
    "reader": make_pdf(PAPER_PAGES + _OTHER_PAGES),
    "reader-with-notes": make_pdf([*PAPER_PAGES, [make_prose(30), make_prose(31)]], [LETTER] * 4 + [A4]),
    "report": make_pdf(PAPER_PAGES[:1] + _OTHER_PAGES, [LETTER, A4, A4]),
}
