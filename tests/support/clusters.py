"""Real clusters on loopback for tests and benchmarks: NATS servers, workers, submitters and helpers to inspect them."""

import json
import os
import select
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from functools import cached_property

import psutil
from nats.js.errors import NotFoundError

from udom.cluster.local.nats import LocalNats, find_free_port
from udom.cluster.messaging import streams
from udom.cluster.messaging.client import NatsClient
from udom.config import Settings
from udom.store import Store


def wait_until(condition, timeout=180):
    """Poll `condition` for up to `timeout` seconds, and return its first truthy value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {timeout} s")
        time.sleep(0.05)
    return value


def create_nats_nodes(directory, count):
    routes = [f"127.0.0.1:{find_free_port()}" for _ in range(count)]

    def get_cluster_config(index):
        cluster = {"name": "udom", "listen": routes[index], "routes": [f"nats://{route}" for route in routes]}
        return {"server_name": f"node{index}", "cluster": cluster} if count > 1 else {}

    return [
        LocalNats(directory / f"nats{index}", find_free_port(), get_cluster_config(index)) for index in range(count)
    ]


def kill_process(process):
    process.kill()
    process.wait()


class UdomProcess(subprocess.Popen):
    """A `udom` subprocess that runs the Python code `prelude` first, and writes its output to a log file."""

    def __init__(self, arguments, variables, log_path, prelude=""):
        self.log_path = log_path
        script = f"{prelude}\nfrom udom.cli import main; main()"
        with log_path.open("wb") as stream:
            command = [sys.executable, "-c", script, *map(str, arguments)]
            super().__init__(command, env=os.environ | variables, stdout=stream, stderr=stream)

    @property
    def output(self):
        return self.log_path.read_text()

    def wait_for_output(self, text):
        wait_until(lambda: text in self.output or self.poll() is not None)
        assert text in self.output, self.output
        return self


class Cluster(ExitStack):
    def __init__(self, directory, database_url, nodes=1, **settings):
        super().__init__()
        self.directory, self.nodes, self.commands = directory, create_nats_nodes(directory, nodes), []
        urls = ",".join(f"nats://127.0.0.1:{node.port}" for node in self.nodes)
        self.overrides = {"nats_url": urls, "database_url": database_url, "nats_cache_size": 64, **settings}
        self.store = self.enter_context(Store(database_url))
        for node in self.nodes:
            self.callback(lambda node=node: node.process and kill_process(node.process))
            node.start_server()

    def build_settings(self, **overrides):
        return Settings.load(**{"home": self.directory / "home"} | self.overrides | overrides)

    def start_command(self, *arguments, prelude="", **overrides):
        """Start `udom` with `arguments` and its own home directory, as if on a separate machine."""
        name = f"{arguments[0]}{len(self.commands)}"
        settings = {"home": self.directory / name} | self.overrides | overrides
        variables = {f"UDOM_{name.upper()}": str(value) for name, value in settings.items()}
        paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self.commands.append(
            command := UdomProcess(arguments, variables | paths, self.directory / f"{name}.log", prelude)
        )
        self.callback(kill_process, command)
        return command

    @cached_property
    def nats(self):
        return self.enter_context(closing(NatsClient(self.build_settings()).connect_to_server(allow_unreachable=True)))

    def count_messages(self, stream):
        return self.nats.run_with_retry(lambda client: client.jsm().stream_info(stream.name)).state.messages

    def count_remaining_messages(self):
        """Return the number of tasks and objects that are still in NATS."""
        return sum(map(self.count_messages, (streams.PAPERS, streams.EXTRACT, streams.OBJECTS)))

    def read_audit_events(self):
        async def read_events(client):
            manager, events = client.jsm(), []
            for sequence in range(1, (await manager.stream_info(streams.AUDIT.name)).state.last_seq + 1):
                with suppress(NotFoundError):
                    events.append(json.loads((await manager.get_msg(streams.AUDIT.name, sequence)).data))
            return events

        return self.nats.run_with_retry(read_events)


def get_paper_digests(store):
    """Return each stored paper's digest by name. A digest covers every byte of the document and its files."""
    return {paper.name: paper.digest for paper in store.list_papers(all_versions=True)}


def measure_cpu_seconds(pid):
    """Return the CPU time of the process `pid` and its descendants, running or reaped."""
    total = 0
    for member in [process := psutil.Process(pid), *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


class PartitionProxy(socketserver.ThreadingTCPServer):
    """A TCP proxy that simulates a network partition: it drops all bytes and closes no socket."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.target_port, self.is_partitioned = port, False
        self.url = f"nats://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target_port)) as server:
            is_forwarding = True
            while data := (ready := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                if is_forwarding := is_forwarding and not self.is_partitioned:
                    (server if ready is client else client).sendall(data)
