"""The field names of NATS messages, which workers of other releases read."""

import json

import pytest

from udom.cluster.messages import ExtractTask, PaperTask, SubmissionState, WorkerStatus

MESSAGES = {
    SubmissionState: {"handed": 3, "beat": 7, "ended": True, "stopped_by": None},
    PaperTask: {"index": 0, "whence": {"kind": "later", "key": [1]}, "arxiv": None, "link": None, "loaded": None},
    ExtractTask: {
        "batch": ["default", "run-1"],
        "paper": "moss",
        "source": "pdf",
        "engine": "builtin",
        "seconds": 1.0,
        "megabytes": 1,
        "spare": True,
        "release": "0.1.0",
        "given": "a.pdf",
        "result": "a.pdf-builtin",
        "reply": "udom.read.1",
    },
    WorkerStatus: {
        "name": "host:1",
        "release": "0.1.0",
        "roles": ["pdf"],
        "jobs": 1,
        "tasks": 0,
        "draining": False,
        "trouble": "the disk is full",
    },
}


@pytest.mark.parametrize("message_type", MESSAGES)
def test_message_keeps_its_wire_names(message_type):
    expected = MESSAGES[message_type]
    assert json.loads(message_type.model_validate_json(json.dumps(expected)).to_bytes()) == expected
