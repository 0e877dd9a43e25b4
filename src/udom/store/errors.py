"""The store's exceptions. No message contains a password."""

from udom.errors import UdomError


class StoreError(UdomError):
    """The base of all store errors. A failed write is rolled back completely."""


class RecordNotFoundError(StoreError):
    """The tenant does not exist, or has no such paper, component, file, corpus or batch."""


class CorruptionError(StoreError):
    """Stored data differs from what was written."""


class DatabaseUnreachableError(StoreError):
    """The database cannot be opened, or the connection was lost."""


class DatabaseFailureError(StoreError):
    """Any other failure of the database or its disk that the request did not cause."""


class ReadOnlyStoreError(DatabaseFailureError):
    """The database can be read but not changed."""


class NewerSchemaError(StoreError):
    """The store's schema was written by a later release."""


class StoreFullError(StoreError):
    """The database's disk is full."""
