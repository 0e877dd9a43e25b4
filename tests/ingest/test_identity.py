"""Which inputs are one paper, and which paper gets a contested name."""

from itertools import permutations

import pytest
from support.arxiv_responses import build_feed
from support.file_factories import make_html, make_tar, make_tex, write_files
from support.pdf_factories import ARXIV_NAME, PAPER_PAGES, PDFS_WITH_SAME_STAMP, make_pdf, make_prose

from udom import Library
from udom.config import Settings
from udom.sources.uploads import Upload
from udom.store import Filters
from udom.tools.management.batches import Batches

on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def ingest_inputs(batches, *inputs, **options):
    report = batches.ingest(*inputs, **options)
    return [(item.paper, item.status) for item in batches.list_items(report.id)]


def get_pdfs(store):
    return {paper.name: store.load_pdf(paper.name) for paper in store.list_papers(all_versions=True)}


def get_text(store, name):
    return " ".join(component.text for component in store.load_document(name).components)


def rename_full_paper(files):
    return {ARXIV_NAME if name == "full" else name: content for name, content in files.items()}


def write_pdfs(directory, files):
    write_files(directory, {f"{name}.pdf": content for name, content in files.items()})
    return [directory / f"{name}.pdf" for name in files]


@on_sqlite
@pytest.mark.parametrize("other", [name for name in PDFS_WITH_SAME_STAMP if name != "full"])
@pytest.mark.parametrize("step", [1, -1], ids=["full_first", "full_last"])
def test_full_paper_gets_the_arxiv_name_in_either_order(store, batches, tmp_path, other, step):
    files = {name: PDFS_WITH_SAME_STAMP[name] for name in ("full", other)[::step]}
    paths = write_pdfs(tmp_path, files)
    for path in paths:
        assert ingest_inputs(batches, path)[0][1] == "stored"
    assert get_pdfs(store) == rename_full_paper(files)
    for force in (False, True):
        assert {status for _, status in ingest_inputs(batches, *paths, force=force)} == {"unchanged"}
    assert get_pdfs(store) == rename_full_paper(files) and not store.verify_integrity().faults


@pytest.mark.parametrize("other_count", [0, 4], ids=["one_commit", "two_commits"])
def test_batch_reports_the_final_name_of_each_input(store, tmp_path, other_count):
    others = {f"other{seed}": make_pdf([[make_prose(seed)]], stamp=None) for seed in range(other_count)}
    files = others | dict(reversed(PDFS_WITH_SAME_STAMP.items()))
    batches = Batches(store, Settings.load(jobs=1, retries=0, commit_size=10))
    actual = ingest_inputs(batches, *write_pdfs(tmp_path, files), corpus="moss")
    assert actual == [(ARXIV_NAME.removesuffix("v2") if name == "full" else name, "stored") for name in files]
    assert get_pdfs(store) == rename_full_paper(files) and not store.verify_integrity().faults
    assert store.count_papers(Filters(corpus="moss")) == len(files)


@on_sqlite
def test_renamed_excerpt_keeps_its_corpus_and_is_reported_under_its_new_name(store, batches, tmp_path):
    full, excerpt = write_pdfs(tmp_path, {name: PDFS_WITH_SAME_STAMP[name] for name in ("full", "excerpt")})
    batches.ingest(excerpt, corpus="notes")
    assert ingest_inputs(batches, full, excerpt) == [("2401.00001", "stored"), ("excerpt", "unchanged")]
    assert [paper.name for paper in store.list_papers(Filters(corpus="notes"))] == ["excerpt"]
    assert [event.details for event in store.list_audit_events() if event.action == "renamed"] == [{"to": "excerpt"}]


@on_sqlite
@pytest.mark.parametrize("name", ["reader", "report"])
def test_compilation_does_not_take_a_free_arxiv_name(store, batches, tmp_path, name):
    assert ingest_inputs(batches, *write_pdfs(tmp_path, {name: PDFS_WITH_SAME_STAMP[name]})) == [(name, "stored")]


@on_sqlite
@pytest.mark.parametrize("order", list(permutations(["full", "excerpt", "reader"]))[::2], ids="-".join)
def test_uploads_with_one_name_and_one_stamp_are_all_kept(store, batches, order):
    for name in order:
        batches.ingest(Upload("paper.pdf", PDFS_WITH_SAME_STAMP[name]))
    pdfs = get_pdfs(store)
    assert pdfs[ARXIV_NAME] == PDFS_WITH_SAME_STAMP["full"] and sorted(pdfs.values()) == sorted(
        PDFS_WITH_SAME_STAMP[name] for name in order
    )


@on_sqlite
def test_resaved_copy_is_unchanged_but_an_edited_copy_is_kept_apart(store, batches, tmp_path):
    edited = make_pdf([PAPER_PAGES[0], [*PAPER_PAGES[1], "The dose is 5 mg."], *PAPER_PAGES[2:]])
    files = {
        "full": PDFS_WITH_SAME_STAMP["full"],
        "resaved": PDFS_WITH_SAME_STAMP["full"] + b"% saved again\n",
        "edited": edited,
    }
    actual = ingest_inputs(batches, *write_pdfs(tmp_path, files))
    assert actual == [("2401.00001", "stored"), ("2401.00001", "unchanged"), ("edited", "stored")]
    assert get_pdfs(store) == {ARXIV_NAME: files["full"], "edited": edited}


@pytest.fixture
def arxiv_batches(host, store):
    host.set_responses(f"/pdf/{ARXIV_NAME}", PDFS_WITH_SAME_STAMP["full"])
    host.set_responses("/api/query", build_feed(ARXIV_NAME))
    return Batches(store, Settings.load(sources="pdf,latex", retries=0))


@pytest.mark.parametrize("step", [1, -1], ids=["fetched_first", "fetched_last"])
def test_local_names_never_hide_a_fetched_paper(store, arxiv_batches, step):
    names = [ARXIV_NAME, ARXIV_NAME.upper(), "2401.00001", f"arXiv {ARXIV_NAME}"]
    texts = [make_prose(seed) for seed in range(100, 104)]
    uploads = [
        Upload(f"{name}.tar.gz", make_tar({"a.tex": make_tex(text)})) for name, text in zip(names, texts, strict=True)
    ]
    inputs = [ARXIV_NAME, Upload("excerpt.pdf", PDFS_WITH_SAME_STAMP["excerpt"]), *uploads][::step]
    for batch_input in inputs:
        assert ingest_inputs(arxiv_batches, batch_input)[0][1] == "stored"
    with Library() as library:
        assert {library.paper(name).name for name in names} == {ARXIV_NAME}
    assert (
        store.load_pdf(ARXIV_NAME) == PDFS_WITH_SAME_STAMP["full"]
        and store.load_pdf("excerpt") == PDFS_WITH_SAME_STAMP["excerpt"]
    )
    assert set(texts) < {get_text(store, paper.name) for paper in store.list_papers()}
    assert {ingest_inputs(arxiv_batches, batch_input)[0][1] for batch_input in inputs} == {"unchanged"}

    revised = Upload(f"{ARXIV_NAME}.tar.gz", make_tar({"a.tex": make_tex(f"{texts[0]} Revised.")}))
    assert ingest_inputs(arxiv_batches, revised)[0][1] == "replaced"
    assert store.count_papers(all_versions=True) == len(inputs) and not store.verify_integrity().faults


@on_sqlite
def test_names_that_end_like_a_version_are_separate_papers(store, batches):
    texts = {name: make_prose(seed) for seed, name in enumerate(["draftv2", "draft", "2401.00009v2"])}
    for name, text in texts.items():
        assert ingest_inputs(batches, Upload(f"{name}.html", make_html(text))) == [(name, "stored")]
    assert {name: get_text(store, name) for name in texts} == texts


@on_sqlite
@pytest.mark.parametrize("body", [make_prose(1), ""], ids=["long", "one_sentence"])
def test_corrected_file_replaces_the_old_text_whatever_its_score(store, batches, tmp_path, body):
    path = tmp_path / "trial.tex"
    path.write_bytes(make_tex(f"{body} The dose is 50 mg for all the patients."))
    batches.ingest(path)
    old_score = store.get_paper("trial").score
    empty_figure = r"\begin{figure}\caption{Dose.}\end{figure}"
    path.write_bytes(make_tex(f"{body} The dose is 5 mg for all the patients. {empty_figure}"))
    assert ingest_inputs(batches, path) == [("trial", "replaced")]
    assert store.get_paper("trial").score < old_score and "is 5 mg" in get_text(store, "trial")


@on_sqlite
def test_unrelated_files_with_one_title_and_one_path_all_stay_and_can_be_revised(store, batches, tmp_path):
    path, texts = tmp_path / "si.tex", [make_prose(seed) for seed in range(3)]
    for text in texts:
        path.write_bytes(make_tex(text))
        assert ingest_inputs(batches, path)[0][1] == "stored"
    path.write_bytes(make_tex(f"{texts[2]} Revised."))
    assert ingest_inputs(batches, path)[0][1] == "replaced"
    assert {get_text(store, paper.name) for paper in store.list_papers()} == {*texts[:2], f"{texts[2]} Revised."}


@on_sqlite
def test_similar_files_in_one_upload_do_not_replace_each_other(store, batches):
    uploads = [Upload("trial.tex", make_tex(f"{make_prose(1)} The dose is {dose} mg.")) for dose in (5, 50)]
    for expected in ("stored", "unchanged"):
        assert [status for _, status in ingest_inputs(batches, *uploads)] == [expected] * 2
    assert store.count_papers() == 2


@on_sqlite
def test_renaming_clears_the_former_id_from_earlier_runs(store, batches, tmp_path):
    """Check that the old id is cleared, since a later removal finds a paper's batch files by its current id only."""
    full, excerpt = write_pdfs(tmp_path, {name: PDFS_WITH_SAME_STAMP[name] for name in ("full", "excerpt")})
    listing = batches.get_directory(batches.ingest(excerpt).id) / "papers.jsonl"
    assert '"title":null' not in listing.read_text()
    batches.ingest(full)
    assert '"title":null' in listing.read_text()
