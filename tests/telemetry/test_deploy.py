"""Tests of the files in deploy/. `tests/cluster/test_telemetry.py` runs the dashboards' queries."""

import re
import subprocess

import typer
import yaml
from support.observers import DEPLOY_DIRECTORY, require_program

from udom.cli import app
from udom.config import Settings

RULES_DIRECTORY = DEPLOY_DIRECTORY / "prometheus"


def load_yaml(path):
    return yaml.safe_load(path.read_text())


def test_promtool_passes_the_rules():
    for check in (
        "check config --syntax-only prometheus.yml",
        "check rules --lint-fatal recording.yml alerts.yml",
        "test rules rules.test.yml",
    ):
        subprocess.run([require_program("promtool"), *check.split()], cwd=RULES_DIRECTORY, check=True)


def test_every_alert_has_a_firing_test_and_documentation():
    alerts = {rule["alert"] for group in load_yaml(RULES_DIRECTORY / "alerts.yml")["groups"] for rule in group["rules"]}
    cases = [
        case
        for test in load_yaml(RULES_DIRECTORY / "rules.test.yml")["tests"]
        for case in test.get("alert_rule_test", [])
    ]
    documented = re.findall(
        r"^\| `(Udom\w+)`", (DEPLOY_DIRECTORY.parent / "docs" / "operations.md").read_text(), re.MULTILINE
    )
    assert alerts == {case["alertname"] for case in cases if "exp_alerts" in case} == set(documented)


def test_compose_uses_valid_options_settings_and_scraped_ports():
    services, commands = load_yaml(DEPLOY_DIRECTORY / "compose.yaml")["services"], typer.main.get_command(app).commands
    ports = {}
    for service in ("server", "worker"):
        name, *options = services[service]["command"]
        ports[service] = commands[name].make_context(name, options).params["port"]
        assert f":{ports[service]}/" in services[service]["healthcheck"]["test"][-1]
        setting_names = {name[5:].lower() for name in services[service]["environment"] if name.startswith("UDOM_")}
        assert setting_names <= {*Settings.model_fields, "metrics_token"}
    (job,) = load_yaml(RULES_DIRECTORY / "prometheus.yml")["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"server:{ports['server']}"]}]
    assert job["dns_sd_configs"] == [{"names": ["worker"], "type": "A", "port": ports["worker"]}]
    mounted = [volume.split(":")[0] for service in services.values() for volume in service.get("volumes", [])]
    assert all((DEPLOY_DIRECTORY / path).is_dir() for path in mounted if path.startswith("."))
