"""Factories for a minimal paper in each source format, and for archives."""

import io
import tarfile
import textwrap
import zipfile

SAMPLE_TEXT = (
    "Moss covers the shaded side of every stone that lies along the northern wall. We measured forty stones through "
    "three wet winters and two dry summers, always early in the morning. Growth stopped whenever the surface stayed "
    "dry for more than nine days, and began again within hours after rain. Rough granite carried thicker cushions "
    "than polished marble did, although both stood under the same old trees. Snails grazed the young shoots near the "
    "ground but never climbed above the second course. These findings suggest that water matters far more than light."
)
OTHER_TEXT = " ".join(reversed(SAMPLE_TEXT.split()))


def make_tex(body=SAMPLE_TEXT, document_class="article"):
    return (
        f"\\documentclass{{{document_class}}}\n\\title{{Moss growth}}\n"
        f"\\begin{{document}}\n\\maketitle\n{body}\n\\end{{document}}\n"
    ).encode()


def make_html(body=SAMPLE_TEXT, title="Moss growth"):
    return (
        '<!DOCTYPE html><html><head><meta charset="utf-8"></head><body><article class="ltx_document">'
        f'<h1 class="ltx_title ltx_title_document">{title}</h1>'
        f'<div class="ltx_para"><p class="ltx_p">{body}</p></div></article></body></html>'
    ).encode()


def make_simple_pdf(body=SAMPLE_TEXT, size=(612, 792)):
    lines = " ".join(f"({line}) Tj T*" for line in textwrap.wrap(body, 90))
    content = f"BT /F 10 Tf 12 TL 72 {size[1] - 150} Td {lines} ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size[0]} {size[1]}]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>",
    ]
    text, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, source in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{source}\nendobj\n"
    return f"{text}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n".encode()


def make_figure_pdf():
    return make_simple_pdf("Days", size=(300, 200))


def make_tar(files, mode="w:gz"):
    """Return a tar of `files`, whose values are bytes or a (tar entry type, link target) pair."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
            else:
                entry.type, entry.linkname = content
                archive.addfile(entry)
    return buffer.getvalue()


def make_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return directory


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }
