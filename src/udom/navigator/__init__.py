"""The Navigator: the web page in `web/`, and the writer of a static site that opens without a server."""

from udom.navigator.papers import ViewerPaper, prepare_viewer_paper
from udom.navigator.site import (
    ASSETS_LINK_PATH,
    VIEWER_ENTRY_NAMES,
    add_viewer_paper,
    remove_viewer_papers,
    write_shared_assets,
    write_viewer,
)

__all__ = [
    "ASSETS_LINK_PATH",
    "VIEWER_ENTRY_NAMES",
    "ViewerPaper",
    "add_viewer_paper",
    "prepare_viewer_paper",
    "remove_viewer_papers",
    "write_shared_assets",
    "write_viewer",
]
