from support.file_factories import OTHER_TEXT, make_simple_pdf, make_tex, make_zip, write_files


def test_workers_convert_each_paper_of_an_archive(cluster):
    files = {"a.tex": make_tex(), "a.pdf": make_simple_pdf(), "b.tex": make_tex(OTHER_TEXT), "c.docx": b"x"}
    archive = write_files(cluster.directory, {"papers.zip": make_zip(files)}) / "papers.zip"
    batches = cluster.open_batches()
    for role in ("fusion", "latex", "pdf"):
        cluster.start_worker(role)
    report = batches.wait(batches.start(archive).id, 90)

    assert [(item.input, item.status, item.sources) for item in batches.list_items(report.id)] == [
        (str(archive / "a.pdf"), "stored", ["latex", "pdf"]),
        (str(archive / "b.tex"), "stored", ["latex"]),
        (str(archive / "c.docx"), "skipped", []),
    ]
    assert report.ok and batches.ingest(archive).papers["unchanged"] == 2
