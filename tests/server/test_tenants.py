"""Calls every route and tool that the server lists, with each kind of client."""

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from support.server import build_auth_headers, connect_mcp_client, run_server

import udom
from udom.server.app import create_app
from udom.server.limits import ServerLimits

PAPER = "hep-th/9901001"
PUBLIC_PATHS = {"/healthz", "/openapi.json", "/metrics", "/", "/viewer.html", "/viewer.files"}
# By parameter name. A new route or tool with another required parameter fails until it is added here.
ARGUMENT_VALUES = {
    "paper": PAPER,
    "papers": [PAPER, "10.1000/a;b#c"],
    "component": "tab:1",
    "path": "figures/drawn.svg",
    "page": 1,
    "query": "panels",
    "quote": "Nothing in this note is new",
}
# Strings from the owner's papers, corpus, reviews and batch, which must not reach another tenant.
PRIVATE_STRINGS = ("trapezoidal", "integra", "a;b#c", "v2", "private-input")


@pytest.fixture
def tenant_server(location, host, populate_library):
    with udom.Library() as library:
        populate_library(library)
        run = library.batches.ingest("private-input", identifiers_only=True).id
        library.store.create_tenant("other")
        keys = {
            "owner": library.store.create_api_key()[1],
            "reader": library.store.create_api_key(read_only=True)[1],
            "other": library.store.get_tenant_view("other").create_api_key()[1],
        }
        with run_server(library, require_keys=True) as url:
            yield library, url, keys, run


def build_route_requests(app, run):
    """Build one request for each non-public route of `app`, with the destructive ones last."""
    requests = []
    for route in iter_route_contexts(app.routes):
        if route.path.partition("/{")[0] in PUBLIC_PATHS or route.path == "/mcp":
            continue
        (method,) = route.methods
        fields = [field.alias for field in route.dependant.query_params if field.field_info.is_required()]
        request = {"params": {name: ARGUMENT_VALUES[name] for name in fields}}
        if route.path == "/api/compare":
            request["params"]["paper"] = ARGUMENT_VALUES["papers"]
        elif route.path == "/api/uploads":
            request["files"] = {"files": ("notes.txt", b"no paper")}
        elif route.dependant.body_params:
            request["json"] = {"papers": ["10.1000/a;b#c" if "reject" in route.path else PAPER]}
        requests.append({"method": method, "url": route.path.format(id=run), **request})
    return sorted(
        requests,
        key=lambda request_arguments: (
            request_arguments["method"] != "GET",
            request_arguments["method"] == "DELETE",
            "reject" in request_arguments["url"],
        ),
    )


def find_leaked_strings(text, request):
    """Return the private strings that are in the response `text` but not in `request`."""
    return [word for word in PRIVATE_STRINGS if word in text.lower() and word not in str(request)]


def test_every_route_enforces_tenant_isolation(tenant_server):
    library, url, keys, run = tenant_server
    app = create_app(library, ServerLimits())
    requests, before = build_route_requests(app, run), (library.store.list_audit_events(), library.store.list_batches())
    assert len(requests) >= sum(
        len(methods) for path, methods in app.openapi()["paths"].items() if path not in PUBLIC_PATHS
    )
    with httpx.Client(base_url=url, timeout=120) as client:
        for request in requests:
            responses = {
                role: client.request(**request, headers=build_auth_headers(keys.get(role)))
                for role in ("nobody", "other")
            }
            assert responses["nobody"].json()["error"]["code"] == "key_needed", request
            names_resource = run in request["url"] or PAPER in str(request) or "a;b" in str(request)
            expects_success = not names_resource or request["url"] in ("/api/batches", "/api/citing")
            assert responses["other"].status_code in ((200, 202) if expects_success else (404,)), request
            assert find_leaked_strings(responses["other"].text, request) == []
            expected = 200 if request["method"] == "GET" else 403
            assert client.request(**request, headers=build_auth_headers(keys["reader"])).status_code == expected, (
                request
            )
        assert (library.store.list_audit_events(), library.store.list_batches()) == before
        # The same requests succeed for the owner, so the errors above are not caused by malformed requests.
        for request in requests:
            response = client.request(**request, headers=build_auth_headers(keys["owner"]))
            assert response.is_success, (request, response.text)
            if request["method"] == "GET" and not request["params"] and request["url"] != "/api/session":
                assert find_leaked_strings(response.text, request) or run in response.text, request


@pytest.mark.anyio
async def test_every_tool_enforces_tenant_isolation(tenant_server):
    library, url, keys, _ = tenant_server
    before = library.store.list_audit_events()
    async with (
        connect_mcp_client(url, keys["reader"]) as reader,
        connect_mcp_client(url, keys["other"]) as other,
        httpx.AsyncClient(base_url=url) as anonymous_client,
    ):
        tools = (await reader.list_tools()).tools
        assert 0 < len(tools) <= 12
        for tool in tools:
            arguments = {name: ARGUMENT_VALUES[name] for name in tool.input_schema.get("required", [])}
            call = {
                "jsonrpc": "2.0",
                "id": 1,
                "method": "tools/call",
                "params": {"name": tool.name, "arguments": arguments},
            }
            assert (await anonymous_client.post("/mcp", json=call)).json()["error"]["code"] == "key_needed"

            other_tenant_result = await other.call_tool(tool.name, arguments)
            assert find_leaked_strings(other_tenant_result.model_dump_json(), arguments) == []
            assert other_tenant_result.is_error == (PAPER in str(arguments) and tool.name != "cited_by"), tool.name

            reader_result = await reader.call_tool(tool.name, arguments)
            if tool.annotations.read_only_hint:
                assert not reader_result.is_error, reader_result
                assert "9901001" in reader_result.content[0].text
            else:
                assert reader_result.is_error
                assert "is read-only" in reader_result.content[0].text
    assert library.store.list_audit_events() == before
