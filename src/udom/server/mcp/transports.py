"""The MCP transports: stdio for a local client, and HTTP behind `AuthMiddleware`."""

from contextlib import AbstractAsyncContextManager

from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from udom.server.auth import Principal, get_principal
from udom.server.limits import ServerLimits
from udom.server.mcp.server import CallContext, UdomMcpServer
from udom.server.mcp.tools import register_tools
from udom.server.rate_limiter import ConcurrencyLimiter
from udom.tools.library import Library


def serve_stdio(library: Library) -> None:
    """Serve MCP on standard input and output until the input is closed.

    The client started this process, so it is allowed to add papers by local path.
    """
    server = UdomMcpServer(lambda _: Principal(library), is_local=True)
    register_tools(server, ConcurrencyLimiter(ServerLimits(max_batches_per_tenant=ServerLimits.max_batches)))
    server.run("stdio")


class McpHttpApp:
    """The ASGI application for MCP over HTTP.

    It is stateless: each request carries its own key, so any replica can handle it.
    """

    def __init__(self, concurrency_limiter: ConcurrencyLimiter) -> None:
        self._server = UdomMcpServer(_get_http_principal, is_local=False)
        register_tools(self._server, concurrency_limiter)
        checked_by_auth_middleware = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=checked_by_auth_middleware
        )

    def run_session_manager(self) -> AbstractAsyncContextManager[None]:
        return self._server.session_manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._server.session_manager.handle_request(scope, receive, send)


def _get_http_principal(call: CallContext) -> Principal:
    request = call.request_context.request
    assert request is not None
    return get_principal(request)
