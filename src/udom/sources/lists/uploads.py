"""Uploads that are lists of papers."""

from collections.abc import Sequence

from udom.errors import UdomError
from udom.sources.bundle import BadInput, replace_surrogates
from udom.sources.file_types import detect_file_type
from udom.sources.lists import LIST_SUFFIXES, read_list
from udom.sources.lists.records import ListInput
from udom.sources.uploads import Upload

MAX_UPLOADED_RECORDS = 100_000  # for all lists of one batch, which are parsed while the request waits

_AMBIGUOUS_SUFFIXES = (".txt", ".json")  # also used for TeX and for a DoclingDocument


def extract_lists(uploads: Sequence[Upload]) -> tuple[list[ListInput], list[Upload]]:
    """Return the inputs that the uploaded lists request, and the remaining uploads.

    Files are lists only if all of them are: beside a paper, a `.bib` file is its bibliography and a CSV file its data.
    """
    if not all(upload.name.lower().endswith(LIST_SUFFIXES) for upload in uploads):
        return [], list(uploads)
    files = [
        (upload.name, upload.content if isinstance(upload.content, bytes) else upload.content.read())
        for upload in uploads
    ]
    if any(
        name.lower().endswith(_AMBIGUOUS_SUFFIXES) and detect_file_type(data) in ("tex", "docling")
        for name, data in files
    ):
        return [], [Upload(name, data) for name, data in files]
    inputs: list[ListInput] = []
    for name, data in files:
        try:
            inputs += read_list(
                data, replace_surrogates(name), None, max_records=max(MAX_UPLOADED_RECORDS - len(inputs), 0)
            )
        except UdomError as error:
            inputs.append(BadInput(replace_surrogates(name), str(error)))
    return list(dict.fromkeys(inputs)), []
