"""The store: papers, corpora, batches, the review queue and the audit trail, on SQLite or PostgreSQL."""

import importlib
from typing import TYPE_CHECKING

from udom.store.errors import (
    CorruptionError,
    DatabaseFailureError,
    DatabaseUnreachableError,
    NewerSchemaError,
    RecordNotFoundError,
    StoreError,
    StoreFullError,
)
from udom.store.records import (
    ApiKey,
    AuditEvent,
    Batch,
    CitedWork,
    Citing,
    Corpus,
    Filters,
    Hit,
    ImportResult,
    Located,
    Outcome,
    Paper,
    PaperWrite,
    Review,
    ReviewStatus,
    Usage,
    VerificationResult,
)

if TYPE_CHECKING:
    from udom.store.preparation import PreparedPaper, prepare_paper
    from udom.store.store import Store
    from udom.store.writer import Writer

__all__ = [
    "ApiKey",
    "AuditEvent",
    "Batch",
    "CitedWork",
    "Citing",
    "Corpus",
    "CorruptionError",
    "DatabaseFailureError",
    "DatabaseUnreachableError",
    "Filters",
    "Hit",
    "ImportResult",
    "Located",
    "NewerSchemaError",
    "Outcome",
    "Paper",
    "PaperWrite",
    "PreparedPaper",
    "RecordNotFoundError",
    "Review",
    "ReviewStatus",
    "Store",
    "StoreError",
    "StoreFullError",
    "Usage",
    "VerificationResult",
    "Writer",
    "prepare_paper",
]

# Imported on first use, because SQLAlchemy would slow down commands that need no store.
_LAZY_EXPORT_MODULES = {
    "Store": "store",
    "Writer": "writer",
    "PreparedPaper": "preparation",
    "prepare_paper": "preparation",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name in _LAZY_EXPORT_MODULES:
            return getattr(importlib.import_module(f"udom.store.{_LAZY_EXPORT_MODULES[name]}"), name)
        raise AttributeError(name)
