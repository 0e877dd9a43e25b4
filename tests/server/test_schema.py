"""Schemathesis against the running server."""

import os

import hypothesis
import pytest
import schemathesis
from hypothesis import strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance
from support.server import run_server

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", 4))  # for each route and database
CHECKS = [not_a_server_error, response_schema_conformance, content_type_conformance]
# Generated text names no stored paper, so each request is repeated with these values to get past the lookup.
STORED_NAMES = {"paper": ["hep-th/9901001", "10.1000/a;b#c"], "component": ["eq:1", "Table 1", "fig:1", "sec:2"]}
EXPLICIT_REQUESTS = [
    ("GET", "/api/paper", {"query": {"paper": "hep-th/9901001"}}, 200),
    ("POST", "/api/batches", {"body": {"papers": ["2401.00001"]}, "media_type": "application/json"}, 202),
    ("GET", "/api/paper", {"query": {"paper": "2401.99999"}}, 404),
    ("GET", "/api/papers", {"query": {"limit": 0}}, 422),
]


@pytest.fixture
def schema(location, library, populate_library):
    with run_server(populate_library(library), rate_limit=0) as url:
        yield schemathesis.openapi.from_url(f"{url}/openapi.json")


def test_each_status_conforms_to_the_schema(schema):
    for method, path, arguments, expected_status in EXPLICIT_REQUESTS:
        case = schema[path][method].Case(**arguments)
        response = case.call()
        assert response.status_code == expected_status, response.text
        case.validate_response(response, checks=CHECKS)


def test_no_request_causes_a_server_error(schema):
    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in sorted(operations, key=lambda candidate: candidate.method.upper() != "GET"):
        modes = (operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @hypothesis.seed(0)
        @hypothesis.settings(
            max_examples=EXAMPLES,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(strategies.one_of(*modes), strategies.integers(0, 3))
        def check_case(case, index):
            case.call_and_validate(checks=CHECKS)
            if names := STORED_NAMES.keys() & set(case.query or {}):
                for name in names:
                    values = STORED_NAMES[name]
                    case.query[name] = values if isinstance(case.query[name], list) else values[index % len(values)]
                case.call_and_validate(checks=CHECKS)

        check_case()
