import pytest
from support.file_factories import OTHER_TEXT, SAMPLE_TEXT, make_tex
from support.store import make_paper_write, put_papers

import udom

CAUSES = {"text_lost": "half"}


@pytest.fixture
def library(location):
    with udom.Library(jobs=1) as library:
        put_papers(library.store, *(make_paper_write(name, causes=CAUSES) for name in ("fern", "moss")))
        yield library


def accept_moss(library):
    library.reviews.accept("moss")


def replace_moss(library):
    put_papers(library.store, make_paper_write("moss", None, "Other content.", causes=CAUSES))


def replace_moss_with_grade_a(library):
    put_papers(library.store, make_paper_write("moss", None, "Other content."))


def accept_and_requeue_moss(library):
    library.reviews.accept("moss")
    put_papers(library.store, make_paper_write("moss", causes=CAUSES))


@pytest.mark.parametrize("change", [accept_moss, replace_moss, replace_moss_with_grade_a, accept_and_requeue_moss])
def test_a_stale_rejection_removes_nothing(library, change):
    etags = [review.etag for review in library.reviews.list_reviews()]
    (cause,) = library.reviews.list_causes()
    change(library)
    expected_events = library.audit()
    for if_match in (None, etags):
        with pytest.raises(udom.ConflictError):
            library.reviews.reject("fern", "moss", if_match=if_match)
    for decide in (library.reviews.accept, library.reviews.reject):
        with pytest.raises(udom.ConflictError):
            decide(cause=cause.cause, if_match=cause.etag)
    assert library.store.count_papers() == 2 and library.audit() == expected_events


@pytest.mark.parametrize("change", [accept_moss, replace_moss])
def test_the_current_etag_permits_the_rejection(library, change):
    change(library)
    _, review = library.reviews.list_reviews(status=None)
    library.reviews.reject("moss", if_match=review.etag)
    assert [paper.paper for paper in library.papers()] == ["fern"]


def test_cause_etag_covers_all_of_its_reviews(library):
    (cause,) = library.reviews.list_causes()
    put_papers(library.store, make_paper_write("lichen", causes=CAUSES))
    with pytest.raises(udom.ConflictError, match="the queue has changed"):
        library.reviews.reject(cause="text_lost", if_match=cause.etag)
    replace_moss(library)
    with pytest.raises(udom.ConflictError, match="moss has replaced other content"):
        library.reviews.reject(cause="text_lost")
    assert len(library.reviews.reject(cause="text_lost", if_match=library.reviews.list_causes()[0].etag)) == 3


def test_a_cause_whose_papers_were_all_accepted_is_a_conflict(library):
    library.reviews.accept(cause="text_lost")
    with pytest.raises(udom.ConflictError, match="no open review"):
        library.reviews.reject(cause="text_lost")


def test_a_name_without_a_version_does_not_reject_a_later_version(library):
    put_papers(library.store, *(make_paper_write("lichen", version, causes=CAUSES) for version in (1, 2)))
    with pytest.raises(udom.ConflictError, match="lichenv2"):
        library.reviews.reject("lichen")
    assert [review.name for review in library.reviews.reject("lichenv2")] == ["lichenv2"]


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_rerun_is_the_same_content_and_an_edited_file_is_not(library, tmp_path):
    for name in ("kept", "edited"):
        words = SAMPLE_TEXT if name == "kept" else OTHER_TEXT
        (path := tmp_path / f"{name}.tex").write_bytes(make_tex(words + r" See \ref{gone}." * 12))
        library.ingest(path)
    path.write_bytes(make_tex(f"Corrected. {words}" + r" See \ref{gone}." * 12))
    library.reviews.rerun("kept", "edited")
    assert [review.status for review in library.reviews.reject("kept")] == ["rejected"]
    with pytest.raises(udom.ConflictError, match="edited has replaced other content"):
        library.reviews.reject("edited")
