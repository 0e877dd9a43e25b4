"""Factories for small stored papers, and direct SQL access that bypasses the store."""

import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg

from udom.model import Author, Box, Document, Figure, Heading, Paragraph, Position, Quality, Reference, content_hash
from udom.store import PaperWrite


def make_sample_document(name, version=None, *texts, references=(), grade="A", **fields):
    """Build a document with sections 1, 1.1 and 2, in which `texts` are the paragraphs `sec:1:p1` and following."""
    components = [Heading(id="sec:1", number="1", text="Growth", level=1, source="latex")]
    for number, text in enumerate(texts or ["Moss grows slowly on northern walls."], 1):
        position = Position(boxes=[Box(page=2, x0=50, y0=50, x1=545, y1=60.5)])
        components.append(Paragraph(id=f"sec:1:p{number}", text=text, source="latex", position=position))
    components += [
        Heading(id="sec:1.1", number="1.1", text="Shade", level=2, source="latex"),
        Figure(id="fig:1", text="A lichen.", images=["figures/1.png"], source="latex"),
        Heading(id="sec:2", number="2", text="Sources", level=1, source="latex"),
        *(
            Reference(id=f"ref:{number}", text="An entry.", source="latex", **reference_fields)
            for number, reference_fields in enumerate(references, 1)
        ),
    ]
    for component in components:
        component.hash = content_hash(component)
    quality = Quality(overall=0.9, grade=grade, dimensions={}, coverage=None)
    fields = {"title": "A field study", "authors": [Author(name="Author One")]} | fields
    return Document(
        id=name, version=version, quality=quality, source_stats={}, diagnostics=[], components=components, **fields
    )


def make_paper_write(name, version=None, *texts, causes=None, **fields):
    return PaperWrite(
        make_sample_document(name, version, *texts, **fields),
        files={"figures/1.png": b"one picture for all"},
        pdf=f"%PDF of {name} {version}".encode(),
        fingerprint=f"{name}-{version}",
        provenance={"engine": "test 1.0"},
        causes=causes or {},
    )


def put_papers(store, *paper_writes, corpus=None):
    with store.open_writer() as writer:
        return [writer.put_paper(paper_write, corpus=corpus) for paper_write in paper_writes]


def search_component_ids(store, query, *filters, **pagination):
    """Return the paper id and component id of each keyword search hit for `query`."""
    return [(hit.paper, hit.component) for hit in store.search_keywords(query, *filters, **pagination)]


def execute_sql(location, statement):
    """Execute `statement` directly on the database at `location`, as its superuser, and return the rows."""
    if isinstance(location, Path):
        with closing(sqlite3.connect(location)) as connection, connection:
            return connection.execute(statement).fetchall()
    with psycopg.connect(location, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
