import pkgutil

import pytest

from udom.config import Settings, UsageError
from udom.conversion.engines import ENGINES, Engine, choose_engines


def test_override_takes_precedence_over_variable_and_default(monkeypatch):
    monkeypatch.setenv("UDOM_JOBS", "7")
    monkeypatch.setenv("UDOM_SOURCES", "LaTeX, pdf")
    monkeypatch.setenv("UDOM_TIME_LIMIT", "")
    settings = Settings.load(jobs=3, sources=None)
    assert (settings.jobs, settings.sources, settings.time_limit) == (3, ("pdf", "latex"), 120)


@pytest.mark.parametrize(
    ("name", "value"),
    [("JOBS", "0"), ("SOURCES", "word"), ("TIME_LIMIT", "nan"), ("ARXIV_URL", "mirror"), ("ARXIV_URL", "http://[")],
)
def test_invalid_variable_is_named_in_the_error(monkeypatch, name, value):
    monkeypatch.setenv(f"UDOM_{name}", value)
    with pytest.raises(UsageError, match=f"^UDOM_{name}: "):
        Settings.load()


@pytest.mark.parametrize("reader", [engine.reader for engines in ENGINES.values() for engine in engines.values()])
def test_every_engine_names_a_reader(reader):
    assert callable(pkgutil.resolve_name(reader))


def test_unknown_engine_is_a_usage_error():
    with pytest.raises(UsageError, match="no LaTeX engine is called 'x'; choose builtin or pandoc"):
        choose_engines(Settings.load(latex_engine="x"))


@pytest.mark.parametrize("requirement", ["package", "program"])
def test_missing_engine_is_a_usage_error(monkeypatch, requirement):
    monkeypatch.setitem(
        ENGINES["pdf"], "other", Engine("a:b", install_hint="get it", **{requirement: "not_installed_here"})
    )
    with pytest.raises(UsageError, match="the other engine is not installed: get it"):
        choose_engines(Settings.load(pdf_engine="other"))
