"""Uses fusion to check whether files with matching names are sources of one paper."""

from udom.conversion.engines import ENGINES, read_source
from udom.errors import UdomError
from udom.sources.bundle import SourceBundle


def has_rejected_source(paper: SourceBundle) -> bool:
    """Return whether fusion rejects a source of `paper` as another document. Runs in this process, with no limits.

    An unreadable source is not evidence of another document.
    """
    from udom.fusion import fuse_sources

    try:
        parse_results = [read_source(source, raw, ENGINES[source]["builtin"]) for source, raw in paper.sources.items()]
        return len(parse_results) > 1 and any(
            diagnostic.code == "other_document" for diagnostic in fuse_sources(parse_results).diagnostics
        )
    except UdomError:
        return False
