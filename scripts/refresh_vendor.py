"""Replace one of the third-party packages in src/udom/vendor with another release. Needs npm.

usage: refresh_vendor.py NAME VERSION
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

VENDOR_DIRECTORY = Path(__file__).resolve().parents[1] / "src" / "udom" / "vendor"
# For each directory: its npm package, and patterns of the files to vendor besides the licence.
PACKAGES = {
    "katex": ("katex", [r"dist/katex\.min\.js", r"dist/katex\.min\.css", r"dist/fonts/.*\.woff2"]),
    "json-viewer": ("@alenaksu/json-viewer", [r"dist/json-viewer\.bundle\.js"]),
    "lit": ("lit-html", []),  # its code is inside the JSON viewer's bundle
    "source-serif": ("@fontsource-variable/source-serif-4", [r"files/.*-4-(latin|latin-ext|greek)-wght-.*"]),
    "inter": ("@fontsource-variable/inter", [r"files/inter-latin-wght-normal\.woff2"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Replace a third-party package that ships inside UDOM.")
    parser.add_argument("name", choices=PACKAGES)
    parser.add_argument("version", help="a release, such as 0.19.12")
    arguments = parser.parse_args()
    package, patterns = PACKAGES[arguments.name]
    release_files = download_package(f"{package}@{arguments.version}")
    files = {}
    for pattern in ("LICENSE", *patterns):
        if not (paths := [path for path in release_files if re.fullmatch(pattern, path)]):
            sys.exit(f"this release has no file like {pattern}")
        files |= {path.split("/", 1)[-1]: release_files[path] for path in paths}
    shutil.rmtree(VENDOR_DIRECTORY / arguments.name, ignore_errors=True)
    for path, content in files.items():
        target = VENDOR_DIRECTORY / arguments.name / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
    versions_path = VENDOR_DIRECTORY / "versions.json"
    versions = json.loads(versions_path.read_text()) | {package: arguments.version}
    versions_path.write_text(json.dumps(versions, indent=1, sort_keys=True) + "\n")


def download_package(package_spec: str) -> dict[str, bytes]:
    """Download the npm package `package_spec`, and return its files by path."""
    npm = shutil.which("npm") or sys.exit("npm is not on PATH")
    with tempfile.TemporaryDirectory() as temporary_directory:
        subprocess.run([npm, "pack", "--silent", package_spec], cwd=temporary_directory, check=True)
        with tarfile.open(next(Path(temporary_directory).glob("*.tgz"))) as archive:
            streams = ((member.name, archive.extractfile(member)) for member in archive)
            return {name.removeprefix("package/"): stream.read() for name, stream in streams if stream}


if __name__ == "__main__":
    main()
