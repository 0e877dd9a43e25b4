"""Shared by the routes: the client's library, common parameters, and pagination."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Self, get_args, get_origin

from fastapi import Depends, Query, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from udom.server.auth import get_principal
from udom.server.errors import ApiError
from udom.server.limits import ServerLimits
from udom.server.rate_limiter import ConcurrencyLimiter
from udom.tools.library import Library
from udom.tools.management.papers import PaperFilters, parse_form_filters

MAX_OFFSET = 10**9


class BearerKeyScheme(HTTPBearer):
    """The API key's security scheme in the OpenAPI document. It checks nothing: `AuthMiddleware` does."""

    def __init__(self) -> None:
        description = "From `udom key create`. A server on loopback needs none, unless started with --require-keys."
        super().__init__(scheme_name="key", description=description, auto_error=False)


async def reject_unknown_parameters(request: Request) -> None:
    """Raise `ApiError` for a query parameter that the route does not declare.

    A misspelled filter would otherwise silently widen a search or a removal.
    """
    known_names = {
        field.alias for field in get_flat_params(request.scope["route"].dependant)
    } - request.path_params.keys()
    for name in request.query_params.keys() - known_names:
        raise ApiError("invalid", f"no parameter {name!r}; this route takes {', '.join(sorted(known_names)) or 'none'}")


async def reject_repeated_parameters(request: Request) -> None:
    """Raise `ApiError` if a single-value query parameter has several different values.

    FastAPI would use the last value and silently drop the others.
    """
    for field in get_flat_params(request.scope["route"].dependant):
        values = request.query_params.getlist(field.alias)
        annotation = field.field_info.annotation
        if len(set(values)) > 1 and list not in map(get_origin, (annotation, *get_args(annotation))):
            raise ApiError("invalid", f"the parameter {field.alias!r} takes one value, but was given {values}")


async def _get_tenant_library(request: Request) -> Library:
    return get_principal(request).library


def get_concurrency_limiter(request: Request) -> ConcurrencyLimiter:
    limiter: ConcurrencyLimiter = request.app.state.concurrency_limiter
    return limiter


def get_server_limits(request: Request) -> ServerLimits:
    limits: ServerLimits = request.app.state.limits
    return limits


async def _limit_memory_intensive_requests(request: Request) -> AsyncIterator[None]:
    async with get_concurrency_limiter(request).memory_intensive_requests:
        yield


async def _limit_cpu_intensive_requests(request: Request) -> AsyncIterator[None]:
    async with get_concurrency_limiter(request).cpu_intensive_requests:
        yield


MEMORY_INTENSIVE, CPU_INTENSIVE = (
    [Depends(_limit_memory_intensive_requests, scope="function")],
    [Depends(_limit_cpu_intensive_requests, scope="function")],
)

TenantLibrary = Annotated[Library, Depends(_get_tenant_library)]
PaperName = Annotated[
    str, Query(min_length=1, description='An id, such as "1706.03762v5". Default version: the newest.')
]
ComponentName = Annotated[str, Query(min_length=1, description='An id, or a label: "eq:4", "Table 2".')]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET)]
UndatedCount = Annotated[int, Field(description="Papers that the year filter hid because they have no year.")]
Year = Annotated[int | None, Query(ge=0, le=9999)]


class RequestBody(BaseModel, extra="forbid"):
    """Base class of request bodies. An unknown field is an error."""


class Page[T](BaseModel):
    items: list[T]
    next_offset: int | None = Field(description="The `offset` of the next page; null on the last.")

    @classmethod
    def from_items(cls, remaining_items: Sequence[T], limit: int, offset: int) -> Self:
        """Build the page of the first `limit` of `remaining_items`, which start at `offset`.

        There is a next page if `remaining_items` has more than `limit` items.
        """
        return cls(
            items=list(remaining_items[:limit]), next_offset=offset + limit if len(remaining_items) > limit else None
        )


@dataclass
class _FilterParameters:
    corpus: str | None = None
    paper: Annotated[list[str] | None, Query(description="Repeat it for several papers.")] = None
    author: Annotated[str | None, Query(description="Words of one author's name.")] = None
    year_from: Year = None
    year_to: Year = None
    category: Annotated[str | None, Query(description='"cs.CL", or "cs" for a whole archive.')] = None
    grade: Annotated[str | None, Query(description='One letter or several: "AB".')] = None

    def to_paper_filters(self) -> PaperFilters:
        return parse_form_filters(**vars(self))


Filters = Annotated[_FilterParameters, Depends()]
