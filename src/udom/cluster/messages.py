"""The JSON messages sent over NATS, which are validated on receipt.

Large payloads go through the object store, in the formats of `udom.conversion.serialization`.
"""

import zlib
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema

from udom.cluster.messaging.streams import Role
from udom.config import Settings
from udom.conversion.source_reader import ReadFailure
from udom.ingest.identity import get_package_version
from udom.ingest.paper_ingester import IngestOptions
from udom.model import Diagnostic, Metadata, Source
from udom.sources.bundle import RawSource
from udom.sources.inputs import Origin
from udom.sources.links import PdfLink
from udom.sources.origin import OriginRecord, deserialize_origin, serialize_origin
from udom.text.identifiers.arxiv import ArxivId

# These determine the document, so the submitter's values apply, as do the fetch settings that it overrides.
_CONVERSION_SETTINGS = {"sources", "figures", "pdf_engine", "latex_engine", "retries", "time_limit", "memory_limit"}
_FETCH_SETTINGS = {"arxiv_url", "ar5iv_url", "mirror_interval", "retry_wait", "block_expiry", "contact_email"}

ObjectName = Annotated[str, Field(pattern=r"^[\w-]+(\.[\w-]+)*$")]
# Validated only as a JSON object, so that a kind or a key from a later release does not invalidate the task.
_AnyOriginRecord = Annotated[OriginRecord, GetPydanticSchema(lambda _, generate: generate(dict[str, Any]))]


class Message(BaseModel):
    # Unknown fields are ignored, and aliases keep the wire names stable, so that releases can mix in a rolling upgrade.
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode()


class BatchKey(NamedTuple):
    tenant: str
    run: str

    def __str__(self) -> str:
        return f"{self.tenant}.{self.run}"


class BatchSpec(Message):
    """The settings and options that a worker needs to process a batch."""

    settings: dict[str, Any]
    corpus: str | None
    force: bool
    allow_worse: bool
    keep: list[ArxivId]

    @classmethod
    def from_options(cls, settings: Settings, options: IngestOptions) -> Self:
        shared_settings = settings.model_dump(mode="json", include=_CONVERSION_SETTINGS)
        shared_settings |= settings.model_dump(mode="json", include=_FETCH_SETTINGS, exclude_defaults=True)
        keep = list(options.up_to_date_ids)
        return cls(
            settings=shared_settings,
            corpus=options.corpus,
            force=options.force,
            allow_worse=options.allow_worse,
            keep=keep,
        )

    def to_ingest_options(self) -> IngestOptions:
        return IngestOptions(self.corpus, self.force, self.allow_worse, set(self.keep))

    def apply_to_settings(self, settings: Settings) -> Settings:
        """Return a worker's `settings`, overridden with the submitter's conversion and fetch settings."""
        return settings.with_overrides(
            **{name: value for name, value in self.settings.items() if name in _CONVERSION_SETTINGS | _FETCH_SETTINGS}
        )


class SubmissionState(Message):
    """The progress of a batch's submitter. `heartbeat_count` increases for as long as it is alive."""

    submitted_count: Annotated[int, Field(alias="handed")] = 0
    heartbeat_count: Annotated[int, Field(alias="beat")] = 0
    ended: bool = False
    stopped_by: str | None = None


class StagedPaper(Message):
    """A paper from the submitter's disk, whose sources are in the object store."""

    metadata: Metadata
    failures: list[Diagnostic]
    outage: bool
    sources: dict[Source, ObjectName]


class PaperTask(Message):
    """A request to ingest the input at `index` of a batch."""

    index: int = Field(ge=0)
    origin_record: Annotated[_AnyOriginRecord, Field(alias="whence")]
    arxiv: ArxivId | None = None
    link: PdfLink | None = None
    staged: Annotated[StagedPaper | None, Field(alias="loaded")] = None

    @classmethod
    def from_origin(cls, index: int, origin: Origin, staged: StagedPaper | None) -> Self:
        arxiv, link = (
            (origin if isinstance(origin, ArxivId) else None),
            (origin if isinstance(origin, PdfLink) else None),
        )
        return cls(index=index, origin_record=serialize_origin(origin), arxiv=arxiv, link=link, staged=staged)

    def to_origin(self) -> Origin:
        return self.arxiv or self.link or deserialize_origin(self.origin_record, "", None)


class ExtractTask(Message):
    """A request to parse one source, and to write the result to the object store."""

    batch: BatchKey
    paper: str | None
    source: Source
    engine: str  # a name in the table of engines, never a module
    seconds: float = Field(gt=0)
    megabytes: int = Field(gt=0)
    is_optional: Annotated[bool, Field(alias="spare")]  # whether the paper has another source
    release: str  # the package version; serialized results are not compatible across versions
    source_object: Annotated[ObjectName, Field(alias="given")]
    result_object: Annotated[ObjectName, Field(alias="result")]
    reply: ObjectName  # the subject to notify of the result


class _ReadFailureMessage(Message):
    failure: Annotated[ReadFailure, Field(alias="loss")]


class WorkerStatus(Message):
    name: str
    release: str
    roles: list[Role]
    jobs: int
    tasks: int
    draining: bool
    last_error: Annotated[str | None, Field(alias="trouble")]


def build_source_object_name(paper_prefix: str, source: Source, raw: RawSource) -> str:
    return f"{paper_prefix}.{source}-{raw.digest[:16]}"


def build_result_object_name(source_object: str, engine: str) -> str:
    return f"{source_object}-{engine}-{zlib.crc32(get_package_version().encode())}"


def serialize_read_result(result: bytes | ReadFailure) -> bytes:
    return result if isinstance(result, bytes) else _ReadFailureMessage(failure=result).to_bytes()


def deserialize_read_result(data: bytes) -> bytes | ReadFailure:
    """Return the failure in `data`, or `data` itself if it is a serialized parse result.

    A failure is JSON. A parse result starts with a frame length, whose first byte is zero.
    """
    return _ReadFailureMessage.model_validate_json(data).failure if data.startswith(b"{") else data
