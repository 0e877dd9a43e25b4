import json
import logging
import sys

import pytest

from udom.errors import UdomError
from udom.telemetry.logs import JsonLogFormatter, configure_logging
from udom.telemetry.redaction import TextLogFormatter, redact_secrets
from udom.telemetry.tracing import PaperTrace


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("UDOM_IEEE_API_KEY", "open/sesame"),
        ("UDOM_SPRINGER_TDM_KEY", "open/sesame"),
        ("UDOM_ELSEVIER_INSTTOKEN", " open/sesame\n"),
        ("UDOM_NATS_TOKEN", "open/sesame"),
        ("UDOM_NATS_URL", "nats://a:1,nats://open%2Fsesame@b:2"),
        ("UDOM_NATS_URL", "udom:open%2Fsesame@a:1"),
        ("UDOM_DATABASE_URL", "postgresql://udom:open%2Fsesame@a/udom"),
        ("UDOM_REPLICA_URLS", "postgresql://a/udom?password=open%2Fsesame"),
        ("OTEL_EXPORTER_OTLP_HEADERS", "team=a,key=open%2Fsesame"),
    ],
)
def test_environment_secret_is_masked_everywhere(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert redact_secrets("refused open/sesame, or open%2Fsesame") == "refused ***, or ***"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgresql://udom:p@ss@a/udom failed", "postgresql://***@a/udom failed"),
        ("GET https://a/jats?q=doi&api_key=k failed", "GET https://a/jats?*** failed"),
        ("Authorization: Bearer abcdefgh", "Authorization: Bearer ***"),
        ("host=a password=p user=udom", "host=a password=*** user=udom"),
        ("Is x=1? See https://a/b, \udcff", "Is x=1? See https://a/b, ?"),
    ],
)
def test_credential_patterns_are_masked(text, expected):
    assert redact_secrets(text) == expected


def test_log_record_has_paper_id_and_no_secret_or_injected_line(monkeypatch):
    monkeypatch.setenv("UDOM_NATS_TOKEN", "sesame")
    try:
        raise OSError("a library says sesame")
    except OSError:
        record = logging.LogRecord("nats", logging.ERROR, "", 0, "%s", ("sesame\nforged \x1b[2J",), sys.exc_info())
    with PaperTrace("paper", "moss", ("default", "run-1")).make_current():
        json_line, text_line = JsonLogFormatter().format(record), TextLogFormatter().format(record)
    fields = json.loads(json_line)
    assert (fields["level"], fields["paper_id"], fields["batch_id"]) == ("error", "moss", "run-1")
    assert fields["exception"].endswith("a library says ***") and "\n" not in json_line
    assert not any(part in text_line for part in ("sesame", "\nforged", "\x1b")) and "sesame" not in json_line


def test_invalid_log_level_error_names_the_variable(monkeypatch):
    monkeypatch.setenv("UDOM_LOG_LEVEL", "loud")
    with pytest.raises(UdomError, match="UDOM_LOG_LEVEL: choose one of debug, info"):
        configure_logging()
