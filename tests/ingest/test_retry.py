from types import SimpleNamespace

import pytest
from support.file_factories import make_html, make_simple_pdf, make_tex

from udom.conversion.engines import ENGINES, Engine
from udom.conversion.job import ConversionJob, DocumentSummary, JobFailure, NoReadableSourceError
from udom.conversion.quality_rank import QualityRank
from udom.conversion.retry import convert_with_retries
from udom.ingest.causes import get_review_causes
from udom.model import Diagnostic, Metadata, Paragraph, Quality, QualityIssue, SourceStats, Span
from udom.quality.issues import find_issues
from udom.sources.bundle import RawSource, SourceBundle

CONTENT = {"pdf": make_simple_pdf(), "html": make_html(), "latex": make_tex()}
AR5IV = RawSource(make_html("Other."), host="ar5iv")


@pytest.fixture(autouse=True)
def every_engine_is_installed(monkeypatch):
    monkeypatch.setattr(Engine, "is_installed", lambda _: True)


def make_diagnostics(codes):
    return [Diagnostic(source=source, code=code, message=code) for source, code in codes.items()]


def make_output(used, grade="B", overall=0.8, coverage=0.9, issues=(), **codes):
    quality = Quality(overall=overall, grade=grade, dimensions={}, coverage=coverage)
    stats = {source: SourceStats(status="used" if source in used else "failed") for source in {*used.split(), *codes}}
    return SimpleNamespace(summary=DocumentSummary(None, quality, list(issues), stats, {}, make_diagnostics(codes), []))


def run_retries(sources, *results, alternative_page=AR5IV, retries=2, **content):
    paper = SourceBundle(Metadata(), {source: RawSource((CONTENT | content)[source]) for source in sources.split()})
    job = ConversionJob(paper, {source: ENGINES[source]["builtin"] for source in CONTENT}, False, 1, 1, None)
    jobs, remaining_results = [], list(results)

    def run_job(job):
        jobs.append(job)
        return remaining_results.pop(0)

    executor = SimpleNamespace(prepare_job=lambda job: job, run_job=run_job)
    retry_result = convert_with_retries(job, executor, lambda _: alternative_page, retries)
    return [attempt.change for attempt in retry_result.attempts[1:]], results.index(retry_result.output), jobs


@pytest.mark.parametrize(
    ("sources", "first", "changes"),
    [
        ("pdf latex", make_output("pdf latex", "A", latex="unknown_command"), []),
        ("pdf latex", make_output("pdf", "A", latex="reader_failed"), ["latex by pandoc"]),
        ("pdf latex", make_output("pdf latex"), []),
        ("pdf latex", make_output("pdf latex", latex="unknown_command"), ["latex by pandoc"]),
        ("pdf latex", make_output("pdf", latex="bad_archive"), ["pdf by docling"]),
        ("pdf", make_output("pdf"), ["pdf by docling"]),
        ("pdf html", make_output("pdf html", pdf="unreadable_text"), []),
        ("pdf latex", make_output("latex", coverage=None, pdf="scanned"), ["pdf by docling"]),
        ("pdf latex", make_output("latex", coverage=None, pdf="reader_failed"), []),
        (
            "pdf html latex",
            make_output("pdf", html="fatal_conversion", latex="malformed"),
            ["html from ar5iv", "latex by pandoc"],
        ),
    ],
)
def test_only_useful_retries_run_and_at_most_twice(sources, first, changes):
    assert run_retries(sources, first, first, first)[0] == changes


def test_nothing_is_tried_without_another_engine_page_or_real_pdf(monkeypatch):
    assert run_retries("html", make_output("html", html="fatal_conversion"), alternative_page=None)[0] == []
    assert run_retries("pdf", make_output("pdf"), pdf=b'{"schema_name": "DoclingDocument"}')[0] == []
    assert run_retries("pdf", make_output("pdf"), retries=0)[0] == []
    monkeypatch.setattr(Engine, "is_installed", lambda _: False)
    assert run_retries("pdf latex", make_output("pdf", latex="malformed"))[0] == []


@pytest.mark.parametrize(("second", "third", "kept"), [(0.7, 0.8, 0), (0.82, 0.81, 1), (0.7, 0.83, 2)])
def test_best_attempt_is_kept_and_later_retries_build_on_it(second, third, kept):
    codes = {"html": "conversion_error", "latex": "malformed"}
    _, best, jobs = run_retries(
        "html latex", *(make_output("html latex", overall=score, **codes) for score in (0.8, second, third))
    )
    assert best == kept
    assert (jobs[2].paper.sources["html"] is AR5IV) == (second > 0.8)


def test_paper_with_no_readable_source_is_retried():
    scan = JobFailure("no_source", diagnostics=make_diagnostics({"pdf": "scanned"}))
    assert run_retries("pdf", scan, make_output("pdf"))[:2] == (["pdf by docling"], 1)
    with pytest.raises(NoReadableSourceError, match="scanned"):
        run_retries("pdf", scan, JobFailure("no_source", diagnostics=make_diagnostics({"pdf": "reader_failed"})))


@pytest.mark.parametrize(
    ("worse", "better", "reason"),
    [
        ((["pdf"], 1, "A", 0.99), (["latex", "pdf"], 0.5, "C", 0.5), "it is from pdf, against latex+pdf"),
        ((["pdf"], 0.9, "A", 0.99), (["pdf"], 0.95, "B", 0.8), "its coverage is 90.0%, against 95.0%"),
        ((["html", "pdf"], None, "A", 1), (["html", "pdf"], 0.9, "B", 0.8), "it is not checked against the PDF"),
        ((["pdf"], 0.99, "B", 0.95), (["pdf"], None, "A", 0.9), "its grade is B, against A"),
        ((["pdf"], 0.991, "A", 0.9), (["pdf"], 0.99, "A", 0.95), "its score is 0.9000, against 0.9500"),
    ],
)
def test_quality_rank_describes_the_regression(worse, better, reason):
    worse, better = QualityRank(*worse), QualityRank(*better)
    assert (worse.describe_regression(better), better.describe_regression(worse), worse.describe_regression(worse)) == (
        reason,
        None,
        None,
    )


@pytest.mark.parametrize(("coverage", "causes"), [(0.5, ["text_lost"]), (None, ["wrong_file", "unconfirmed"])])
def test_the_scorers_losses_have_causes(coverage, causes):
    spans = [Span(type="math", start=0, end=1, guessed=True), Span(type="ref", start=0, end=1)] * 9
    text = Paragraph(text="x", source="pdf", confidence=0.5, spans=spans)
    scan = make_diagnostics({"pdf": "scanned"})
    fused = SimpleNamespace(
        metadata=Metadata(title="Paper Title"), coverage=coverage, components=[text], diagnostics=scan, source_stats={}
    )
    summary = make_output("pdf", issues=find_issues(fused), latex="malformed").summary
    assert list(get_review_causes(summary, outage=False)) == [
        "latex_unreadable",
        *causes,
        "guessed_math",
        "unresolved_links",
    ]


def test_other_causes():
    summary = make_output("pdf", issues=[QualityIssue("low_math", "any wording")]).summary
    assert list(get_review_causes(summary, outage=True)) == ["outage", "low_math"]
    assert list(get_review_causes(make_output("pdf").summary, outage=False)) == ["low_score"]
    assert get_review_causes(make_output("pdf", "A", latex="malformed").summary, outage=False) == {}
    assert list(get_review_causes(make_output("pdf", "A").summary, outage=True)) == ["outage"]
