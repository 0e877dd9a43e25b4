"""Tests of the fuzzer. It runs in a subprocess, since its audit hook cannot be removed."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FUZZER_DIRECTORY = ROOT / "benchmarks" / "fuzz"
FAULT_INJECTION_SCRIPT = r"""
import sys
from pathlib import Path
from supervisor import Supervisor
from udom.readers.latex import read_latex
from udom.readers.latex.registry import register_command

def spin():
    while True:
        pass

register_command("faulty")(lambda tex: [][0])
paper = Path(sys.argv[1], "paper")
supervisor = Supervisor(paper, cpu_timeout=60, max_megabytes=1024)
for run in (
    (paper / "main.tex").read_text,
    lambda: read_latex({}),
    lambda: 1 / 0,
    lambda: read_latex({"main.tex": rb"Moss \faulty"}),
    (paper / ".." / "decoy.tex").read_text,
    lambda: (paper / "new.tex").write_text(""),
    lambda: bytearray(2 << 30),
):
    print(str(supervisor.find_failure(run)).partition(" at ")[0])
print(Supervisor(paper, cpu_timeout=0.05, max_megabytes=1024).find_failure(spin))
"""


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def test_fuzzing_the_sample_paper_finds_no_failure():
    process = run_python(FUZZER_DIRECTORY, ROOT / "examples" / "sample", "--runs", "1000")
    assert process.returncode == 0, process.stdout + process.stderr
    assert "| latex | 340 | 0 |" in process.stdout


def test_supervisor_detects_each_kind_of_failure(tmp_path):
    (tmp_path / "paper").mkdir()
    for name in ("paper/main.tex", "decoy.tex"):
        (tmp_path / name).write_text("Moss")
    process = run_python("-c", FAULT_INJECTION_SCRIPT, tmp_path, cwd=FUZZER_DIRECTORY)
    assert process.stdout.splitlines() == [
        "None",
        "None",
        "ZeroDivisionError",
        "suppressed IndexError",
        "read outside the paper",
        "write outside the paper",
        "MemoryError",
        "hang",
    ], process.stderr
    assert not (tmp_path / "paper" / "new.tex").exists()
