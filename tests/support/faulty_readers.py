"""Readers that fail in various ways, for pool subprocesses to import."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from udom.errors import UnreadableSourceError
from udom.model import Paragraph, ParseResult


def hang_forever(_):
    re.match("(a+)+b", "a" * 99)  # holds the GIL, as a stuck library does


def hang_in_subprocess(_):
    program = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    Path(os.environ["PID_FILE"]).write_text(f"{os.getpid()} {program.pid}")
    program.wait()


def exit_process(_):
    os._exit(11)


def raise_key_error(_):
    raise KeyError("moss")


def exhaust_memory(_):
    buffer = b"x" * (400 << 20)
    hang_forever(buffer)


def raise_scanned_error(_):
    raise UnreadableSourceError("scanned", "The PDF is a scan.")


def return_invalid_component(_):
    return ParseResult("html", "faulty", [None])


def print_to_stdout(_):
    print("noise", flush=True)
    return ParseResult("html", "faulty", [Paragraph(text=f"Read by process {os.getpid()}.", source="html")])


def wait_for_exit(pids):
    """Wait up to about 10 seconds for all `pids` to exit, and return whether they did."""

    def is_running(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    pids = list(pids)
    for _ in range(1000):
        if not any(map(is_running, pids)):
            return True
        time.sleep(0.01)
    return False
