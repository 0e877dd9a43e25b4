"""Logging to standard error for long-running processes: one JSON object per line, or plain text for a terminal."""

import json
import logging
import os
import sys
from datetime import UTC, datetime

from udom.errors import UdomError
from udom.telemetry.redaction import TextLogFormatter, redact_secrets
from udom.telemetry.tracing import get_current_trace

_LEVELS = ("debug", "info", "warning", "error")


class JsonLogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        trace = get_current_trace()
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **(trace.ids if trace else {}),
            "trace_id": trace.trace_id if trace else None,
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
        }
        return json.dumps({name: redact_secrets(value) for name, value in fields.items() if value is not None})


def configure_logging(default_level: str = "warning") -> None:
    """Send the log to standard error, as UDOM_LOG_FORMAT and UDOM_LOG_LEVEL specify.

    Other libraries log only warnings and above, because their lower levels quote requests.
    """
    log_format = _read_env_choice("UDOM_LOG_FORMAT", ("json", "text"), "text" if sys.stderr.isatty() else "json")
    level = logging.getLevelNamesMapping()[_read_env_choice("UDOM_LOG_LEVEL", _LEVELS, default_level).upper()]
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonLogFormatter() if log_format == "json" else TextLogFormatter("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING))
    logging.getLogger("udom").setLevel(level)
    logging.captureWarnings(True)


def _read_env_choice(variable: str, choices: tuple[str, ...], default: str) -> str:
    """Return the environment variable `variable`, or `default`; raise `UdomError` if it is not in `choices`."""
    if (value := os.environ.get(variable, "").strip().lower() or default) not in choices:
        raise UdomError(f"{variable}: choose one of {', '.join(choices)}, not {value!r}")
    return value
