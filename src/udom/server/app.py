"""The web application: REST, MCP and the Navigator behind one authentication middleware."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect

import udom
from udom.errors import UdomError
from udom.server import metrics, navigator
from udom.server.auth import MCP_PATH, AuthMiddleware
from udom.server.errors import Error, to_api_error
from udom.server.limits import ServerLimits
from udom.server.mcp.transports import McpHttpApp
from udom.server.rate_limiter import ConcurrencyLimiter
from udom.server.redaction import RedactedResponse
from udom.server.rest import batches, components, files, papers, reviews, search
from udom.server.rest.common import BearerKeyScheme, reject_repeated_parameters, reject_unknown_parameters
from udom.tools.library import Library
from udom.tools.management.batches import stop_all_batches

_ERROR_RESPONSE = {"model": Error, "description": "The format of every error response."}
_MIN_GZIP_BYTES = 16_384  # Compressing a smaller response would only add latency.


class Health(BaseModel):
    status: Literal["ok"] = "ok"


def create_app(library: Library, limits: ServerLimits) -> FastAPI:
    """Build the FastAPI application that serves `library`.

    Unless `limits.require_keys` is set, a request without a key acts as the library's own tenant.
    """
    concurrency_limiter = ConcurrencyLimiter(limits)
    mcp_app = McpHttpApp(concurrency_limiter)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp_app.run_session_manager():
            yield
        await run_in_threadpool(stop_all_batches)

    app = FastAPI(
        title="UDOM",
        summary="Scientific papers as typed, graded documents.",
        version=udom.__version__,
        lifespan=lifespan,
        docs_url=None,  # Swagger UI and ReDoc load scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": _ERROR_RESPONSE, "5XX": _ERROR_RESPONSE},
    )
    app.state.limits, app.state.concurrency_limiter = limits, concurrency_limiter
    for exception_type in (HTTPException, RequestValidationError, UdomError, ClientDisconnect, Exception):
        app.add_exception_handler(exception_type, _render_error_response)
    app.add_middleware(GZipMiddleware, minimum_size=_MIN_GZIP_BYTES, compresslevel=1)
    app.add_middleware(AuthMiddleware, library=library, limits=limits)
    metrics.install_metrics(app, library, limits)

    @app.get("/healthz", name="health", tags=["server"])
    def get_health() -> Health:
        """Check that the server is running and its database responds. Needs no key."""
        library.store.get_database_size()
        return Health()

    dependencies = [Depends(BearerKeyScheme()), Depends(reject_unknown_parameters), Depends(reject_repeated_parameters)]
    for module in (papers, components, search, files, batches, reviews):
        options: dict[str, Any] = {"default_response_class": RedactedResponse} if module in (batches, reviews) else {}
        app.include_router(module.router, dependencies=dependencies, **options)
    app.router.add_route(MCP_PATH, mcp_app, methods=["POST"], include_in_schema=False)  # type: ignore[arg-type]
    navigator.add_navigator_routes(app)
    return app


async def _render_error_response(_: Request, error: Exception) -> Response:
    return to_api_error(error).to_response()
