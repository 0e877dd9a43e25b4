"""Set up .venv with the development tools and run the tests. Arguments are passed to pytest."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

if not PYTHON.exists():
    venv.create(ROOT / ".venv", with_pip=True)
subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[dev]"], cwd=ROOT, check=True)
# Many tests start the command, which would compile the source each time where Python may not cache it.
subprocess.run([PYTHON, "-m", "compileall", "-q", "src"], cwd=ROOT, check=True)
# The tests have no network, so the embedding model is fetched for them. Without it, one of them skips.
with tempfile.TemporaryDirectory() as home:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UDOM_")}
    subprocess.run([PYTHON, "-m", "udom", "index"], env=environment | {"UDOM_HOME": home}, check=False)
arguments = sys.argv[1:] or ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]
sys.exit(subprocess.run([PYTHON, "-m", "pytest", *arguments], cwd=ROOT, check=False).returncode)
