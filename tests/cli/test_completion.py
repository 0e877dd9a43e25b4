import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
eval "$(_UDOM_COMPLETE=source_bash udom)"
for line in "udom co" "udom corpus ex" "udom ingest --ref" "udom search --mode m" "udom convert pa"; do
    read -ra COMP_WORDS <<< "$line"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _udom_completion udom
    echo "${COMPREPLY[*]}"
done
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
def test_bash_completes_commands_options_and_choices_but_not_paths():
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run([shutil.which("bash"), "-c", SCRIPT], env=os.environ | {"PATH": path}, capture_output=True)
    assert result.stdout.decode().splitlines() == [
        "convert context compare corpus",
        "export",
        "--refresh",
        "meaning",
        "",
    ]
