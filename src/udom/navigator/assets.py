"""The page's static files, which are the same on a server and on disk."""

import json
from functools import cache
from pathlib import Path

from udom.navigator.bundler import bundle_modules

VIEWER_PAGE_NAME, VIEWER_FILES_DIRECTORY = "viewer.html", "viewer.files"
SITE_DATA_PATH = f"{VIEWER_FILES_DIRECTORY}/site.js"

_WEB_DIRECTORY = Path(__file__).parent / "web"
_VENDOR_DIRECTORY = Path(__file__).parents[1] / "vendor"
# No inline script or style, no markup made from strings, and nothing from another host.
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types lit-html udom-data"
)


@cache
def load_assets() -> dict[str, bytes]:
    """Return the content of each static file, by its path relative to the page's directory."""
    modules = {
        name: data.decode().replace("\r\n", "\n")
        for name, data in _read_directory_tree(_WEB_DIRECTORY / "scripts").items()
    }
    return {
        **{
            f"{VIEWER_FILES_DIRECTORY}/vendor/{name}": data
            for name, data in _read_directory_tree(_VENDOR_DIRECTORY).items()
        },
        f"{VIEWER_FILES_DIRECTORY}/navigator.js": bundle_modules(modules).encode(),
        f"{VIEWER_FILES_DIRECTORY}/navigator.css": b"\n".join(_read_directory_tree(_WEB_DIRECTORY / "styles").values()),
        f"{VIEWER_FILES_DIRECTORY}/theme.js": (_WEB_DIRECTORY / "theme.js").read_bytes(),
        f"{VIEWER_FILES_DIRECTORY}/icon.svg": (_WEB_DIRECTORY / "icon.svg").read_bytes(),
        VIEWER_PAGE_NAME: (_WEB_DIRECTORY / VIEWER_PAGE_NAME)
        .read_bytes()
        .replace(b"{policy}", CONTENT_SECURITY_POLICY.encode()),
    }


def build_data_script(json_text: str) -> bytes:
    """Wrap `json_text` in a script that passes it to the page.

    A page that is opened from disk may load scripts, but may not `fetch`.
    """
    return f"document.currentScript.data = JSON.parse({json.dumps(json_text)});\n".encode()


def _read_directory_tree(directory: Path) -> dict[str, bytes]:
    """Return the content of each file below `directory` whose name has no leading dot, by relative path."""
    paths = (path for path in sorted(directory.rglob("[!.]*")) if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
