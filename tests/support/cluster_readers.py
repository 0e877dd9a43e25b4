"""PDF readers that block or kill processes, for a worker's subprocesses to import."""

import os
import signal
import time
from pathlib import Path

from udom.readers.pdf import read_pdf


def block_while_marker_exists(data):
    (marker_path := Path(os.environ["MARKER_FILE"])).touch()
    while marker_path.exists():
        time.sleep(0.02)
    return read_pdf(data)


def kill_worker(data):
    if data.endswith(b"%deadly"):
        os.kill(os.getppid(), signal.SIGKILL)
    return read_pdf(data)


def kill_self_once(data):
    """Die by SIGKILL on the first call, as when the machine is out of memory."""
    if not (marker_path := Path(os.environ["MARKER_FILE"])).exists():
        marker_path.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return read_pdf(data)
