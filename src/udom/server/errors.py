"""The format of error responses, and the mapping from exceptions to error codes and HTTP statuses."""

import logging
import math
from typing import Literal

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from udom.config import UsageError
from udom.errors import UdomError
from udom.server.redaction import redact_message
from udom.store import (
    CorruptionError,
    DatabaseFailureError,
    DatabaseUnreachableError,
    NewerSchemaError,
    RecordNotFoundError,
    StoreError,
    StoreFullError,
)
from udom.text.display import sanitize_line, truncate_text
from udom.tools.management.preconditions import ConflictError

log = logging.getLogger("udom.server")

ErrorCode = Literal[
    "bad_request",
    "key_needed",
    "key_invalid",
    "read_only",
    "foreign_host",
    "foreign_origin",
    "not_found",
    "wrong_method",
    "conflict",
    "too_large",
    "invalid",
    "failed",
    "rate_limited",
    "busy",
    "corrupted",
    "internal",
    "unavailable",
]
_HTTP_STATUS_BY_CODE: dict[ErrorCode, int] = {
    "bad_request": 400,
    "key_needed": 401,
    "key_invalid": 401,
    "read_only": 403,
    "foreign_host": 403,
    "foreign_origin": 403,
    "not_found": 404,
    "wrong_method": 405,
    "conflict": 409,
    "too_large": 413,
    "invalid": 422,
    "failed": 422,
    "rate_limited": 429,
    "busy": 429,
    "corrupted": 500,
    "internal": 500,
    "unavailable": 503,
}
_FRAMEWORK_ERRORS_BY_STATUS: dict[int, tuple[ErrorCode, str]] = {
    404: ("not_found", "there is no such route; /openapi.json lists them"),
    405: ("wrong_method", "this route does not support that HTTP method"),
}
_MAX_MESSAGE_LENGTH = 1000  # Messages may quote the request.
MAX_VALIDATION_ERRORS = 5  # A long list argument can have one error per item.
_UNAVAILABLE_RETRY_SECONDS = 5


class Fault(BaseModel):
    code: ErrorCode
    message: str = Field(description="One line of plain text.")


class Error(BaseModel):
    error: Fault


class ApiError(HTTPException):
    """An error to send to the client, with a code and a one-line message.

    It subclasses `HTTPException`, because FastAPI propagates only those while it reads a request body.
    """

    def __init__(self, code: ErrorCode, message: str, *, retry_after: float | None = None) -> None:
        message = truncate_text(sanitize_line(message.encode(errors="replace").decode()), _MAX_MESSAGE_LENGTH)
        self.error_info = Fault(code=code, message=message)
        headers = {"WWW-Authenticate": "Bearer"} if _HTTP_STATUS_BY_CODE[code] == 401 else {}
        if retry_after is not None:
            headers["Retry-After"] = str(math.ceil(retry_after))
        super().__init__(_HTTP_STATUS_BY_CODE[code], message, headers)

    def to_response(self) -> Response:
        return Response(
            Error(error=self.error_info).model_dump_json(), self.status_code, self.headers, "application/json"
        )


def to_api_error(error: Exception) -> ApiError:
    """Convert an exception to the `ApiError` that a network client receives.

    The database URL and the details of an internal error go only to the log.
    """
    match error:
        case ApiError():
            return error
        case HTTPException():
            api_error = ApiError(*_FRAMEWORK_ERRORS_BY_STATUS.get(error.status_code, ("bad_request", error.detail)))
            api_error.headers = error.headers
            return api_error
        case RequestValidationError():
            messages = (
                f"{'.'.join(map(str, detail['loc'][1:] or detail['loc']))}: {detail['msg']}"
                for detail in error.errors()[:MAX_VALIDATION_ERRORS]
            )
            return ApiError("invalid", "; ".join(messages))
        case ClientDisconnect():
            return ApiError("bad_request", "the client disconnected before the request was complete")
        case RecordNotFoundError():
            return ApiError("not_found", redact_message(str(error)))
        case ConflictError():
            return ApiError("conflict", redact_message(str(error)))
        case CorruptionError():
            log.error("%s", error)
            return ApiError("corrupted", redact_message(str(error)))
        case DatabaseUnreachableError() | StoreFullError() | NewerSchemaError() | DatabaseFailureError():
            log.error("%s", error)
            state = "is full" if isinstance(error, StoreFullError) else "is unavailable"
            return ApiError(
                "unavailable", f"the store {state}; see the server's log", retry_after=_UNAVAILABLE_RETRY_SECONDS
            )
        case UsageError() | StoreError():
            return ApiError("bad_request", redact_message(str(error)))
        case UdomError():
            return ApiError("failed", redact_message(str(error)))
    return ApiError("internal", "the server failed; its log has the cause")
