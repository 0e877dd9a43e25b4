"""`udom audit`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Json, Tenant
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import print_message
from udom.text.display import sanitize_line

if TYPE_CHECKING:
    from udom.store import AuditEvent

_DEFAULT_EVENT_LIMIT = 100  # applies when neither a paper nor a run is given
_SUMMARY_KEYS = ("status", "grade", "corpus", "reason", "note")


def show_audit_log(
    paper: Annotated[
        str | None, typer.Argument(metavar="PAPER", help="Only this paper, which may have been removed.")
    ] = None,
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help="A batch's id, or 'last'.")] = None,
    after: Annotated[int | None, typer.Option(metavar="N", min=0, help="Only events after sequence number N.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most N events.")] = None,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Show which sources, engines and settings produced a paper.

    Lists audit events, oldest first: those of PAPER, those of --run, or else the last 100. `udom verify` checks their
    hash chain.

    Examples:
      udom audit 1706.03762
      udom audit --run last --json
    """
    with open_cli_library(tenant, home, database) as library:
        if after is None and not paper and not run:
            after = max(0, library.store.get_usage().events - (limit or _DEFAULT_EVENT_LIMIT))
        events = library.audit(paper, run=run, after=after or 0, limit=limit)
    if as_json:
        print_json(events)
    elif events:
        print_lines(sanitize_line(line) for event in events for line in _format_event_lines(event))
    else:
        print_message("there are no such events")


def _format_event_lines(event: AuditEvent) -> Iterator[str]:
    from udom.store.records import format_paper_name

    subject = f" {format_paper_name(event.paper, event.version)}" if event.paper else ""
    details = event.details
    summary = ", ".join(f"{name} {details[name]}" for name in _SUMMARY_KEYS if details.get(name))
    yield f"{event.sequence}  {event.at:%Y-%m-%d %H:%M:%S}  {event.action}{subject}" + "".join(
        f"  {part}" for part in (event.batch, summary) if part
    )
    for source, source_details in details.get("sources", {}).items():
        fields = [
            source_details["status"],
            source_details.get("engine"),
            source_details.get("sha256") and f"sha256 {source_details['sha256']}",
        ]
        yield f"    {source}: {', '.join(filter(None, fields))}"
    if settings := (provenance := details.get("provenance", {})).get("settings"):
        values = ("+".join(map(str, value)) if isinstance(value, list) else value for value in settings.values())
        yield f"    udom {provenance.get('udom')}: " + ", ".join(map("{} {}".format, settings, values, strict=True))
