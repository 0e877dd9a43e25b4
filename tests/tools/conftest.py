import pytest
from support import library as library_support


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """Provide a library with the sample papers. It is shared, so tests must not modify it."""
    directory = tmp_path_factory.mktemp("library")
    with library_support.open_library(directory / "home") as sample_library:
        library_support.add_sample_papers(sample_library, directory)
        yield sample_library


@pytest.fixture
def empty_library(tmp_path):
    """Provide an empty library."""
    with library_support.open_library(tmp_path / "home") as library:
        yield library


@pytest.fixture
def store_latex(empty_library, tmp_path):
    """Provide a function that stores a paper with a LaTeX `body` in `empty_library` and returns that."""

    def write(body, paper_id="test", version=None):
        library_support.store_document(
            empty_library,
            library_support.convert_latex(tmp_path, library_support.build_latex_document(body)),
            paper_id,
            version,
        )
        return empty_library

    return write
