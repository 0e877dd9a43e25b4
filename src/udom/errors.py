"""The base exceptions of the package."""

from udom.model.diagnostics import DiagnosticCode


class UdomError(Exception):
    """A failure whose message tells the user the cause in one line."""


class UnreadableSourceError(UdomError):
    """A reader could not extract any usable content from a source. `code` is the diagnostic code."""

    def __init__(self, code: DiagnosticCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
