from support.file_factories import write_files
from support.pdf_factories import ARXIV_NAME, PDFS_WITH_SAME_STAMP


def test_workers_give_the_arxiv_name_to_the_full_paper(cluster):
    files = {name: PDFS_WITH_SAME_STAMP[name] for name in ("excerpt", "full", "reader")}
    directory = write_files(cluster.directory / "pdfs", {f"{name}.pdf": content for name, content in files.items()})
    paths = [directory / f"{name}.pdf" for name in files]
    cluster.start_worker()
    batches = cluster.open_batches()
    for expected in ("stored", "unchanged"):
        report = batches.ingest(*paths)
        actual = [(item.paper, item.status) for item in batches.list_items(report.id)]
        assert actual == [("excerpt", expected), ("2401.00001", expected), ("reader", expected)]
    assert [cluster.store.load_pdf(name) for name in ("excerpt", ARXIV_NAME, "reader")] == list(files.values())
