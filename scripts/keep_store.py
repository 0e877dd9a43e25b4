"""Write tests/store/kept/VERSION: small stores that every later version must open. Run it last before a release.

It needs PostgreSQL's server programs on the PATH, without pgvector, so that the dump can be restored on any server.
"""

import hashlib
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import udom
from udom.store import PaperWrite, Store

ROOT = Path(__file__).resolve().parents[1]
OUTPUT_DIRECTORY = ROOT / "tests" / "store" / "kept" / udom.__version__
# Commands of psql itself, and a setting that older servers lack.
NON_PORTABLE_LINE = re.compile(r"^(\\(un)?restrict |SET transaction_timeout).*\n", re.MULTILINE)


def populate_store(temporary_directory: Path, location: Path | str) -> dict[str, object]:
    """Ingest the sample paper, add one of each other kind of record, and return what a later version must read."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UDOM_")}
    environment |= {"UDOM_HOME": str(temporary_directory), "UDOM_MODEL": "none"}
    if isinstance(location, str):
        environment["UDOM_DATABASE_URL"] = location
    command = [sys.executable, "-m", "udom", "ingest", "sample", "--corpus", "examples"]
    subprocess.run(command, check=True, cwd=temporary_directory, env=environment)
    with Store(location) as store:
        document = store.load_document("sample")
        paths = [path for component in document.components if component.type == "figure" for path in component.images]
        files = {path: store.load_file("sample", path) for path in paths} | {"pdf": store.load_pdf("sample")}
        with store.open_writer() as writer:
            writer.set_review_causes("sample", None, {"example": "queued to be kept"})
            writer.record_review_decision("sample", None, "accepted", "looks right")
        store.create_tenant("lab")
        lab_store = store.get_tenant_view("lab")
        with lab_store.open_writer() as writer:
            for version in (1, 2, 3):
                writer.put_paper(PaperWrite(document.model_copy(update={"id": "copy", "version": version})))
            writer.remove_paper("copyv3")
        _, secret = lab_store.create_api_key("example", read_only=True)
        store.mark_relayed(1)
        store.export_corpus("examples", OUTPUT_DIRECTORY / "corpus.zip")
        return {
            "document": document.model_dump(mode="json", exclude_defaults=True),
            "files": {path: hashlib.sha256(content).hexdigest() for path, content in files.items()},
            "events": [event.hash for event in store.list_audit_events()],
            "key": secret,
        }


def main() -> None:
    sys.path.insert(0, str(ROOT / "tests"))
    from support.databases import PostgresServer

    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory_name, PostgresServer() as server:
        if server.execute_sql("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            sys.exit("this PostgreSQL has pgvector; put one without it first on the PATH")
        temporary_directory, url = Path(directory_name), server.create_database()
        shutil.copytree(ROOT / "examples" / "sample", temporary_directory / "sample")
        expected = {
            "sqlite": populate_store(temporary_directory, temporary_directory / "udom.db"),
            "postgres": populate_store(temporary_directory, url),
        }
        dump = NON_PORTABLE_LINE.sub("", server.run_program("pg_dump", "--no-owner", "--inserts", url))
        for file, content in {
            "udom.db": (temporary_directory / "udom.db").read_bytes(),
            "postgres.sql": dump.encode(),
            "expected.json": json.dumps(expected).encode(),
        }.items():
            (OUTPUT_DIRECTORY / f"{file}.xz").write_bytes(lzma.compress(content))


if __name__ == "__main__":
    main()
