"""Time the Navigator in Chromium, from disk and from a server: a long paper, and a batch of 5,000.

usage: navigator.py PAPER

PAPER is an input of `udom ingest`; choose a thesis. The peer is a naive viewer: the whole text as one page, with every
formula typeset by the same KaTeX before the first paint.
"""

import argparse
import html
import random
import shutil
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import sync_playwright

import udom
from udom.ingest.batch_directory import write_batch_files
from udom.ingest.report import Item, ReportBuilder
from udom.store.records import Batch, Outcome
from udom.tools.management.viewer import add_batch_papers_to_viewer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import run_server

BATCH_SIZE = 5000
REPEAT_COUNT = 3
FRAME_COUNT = 300
# Resolves, in milliseconds from the start of navigation, once a frame with the selected element has been painted.
WAIT_FOR_PAINT_SCRIPT = """selector => {
    window.paintTime = new Promise(resolve => {
        const resolveAfterPaint = () => setTimeout(() => resolve(performance.now()));
        const pollSelector = () =>
            document.querySelector(selector) ? resolveAfterPaint() : requestAnimationFrame(pollSelector);
        requestAnimationFrame(pollSelector);
    });
}"""
# Scrolls fast, 3,600 pixels a second at 60 frames, through text that is not yet typeset.
SCROLL_SCRIPT = """async count => {
    const frames = [];
    let last = await new Promise(requestAnimationFrame);
    while (frames.length < count) {
        scrollBy(0, 60);
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paper")
    paper_input = parser.parse_args().paper
    with tempfile.TemporaryDirectory() as home, udom.Library(home=home, model="none") as library:
        report = library.ingest(paper_input)
        start_time = time.perf_counter()
        [(name, error)] = add_batch_papers_to_viewer(library.store, library.settings, library.pool, report.id)
        if error:
            sys.exit(f"{name}: {error}")
        print(f"udom viewer: {time.perf_counter() - start_time:.1f} s")
        document, directory = library.document(name), library.batches.get_directory(report.id)
        formula_count = sum(len(component.get_formulas()) for component in document.components)
        print(f"{name}: {len(document.components):,} components, {formula_count:,} formulas")
        large_batch_id = create_large_batch(library, report)
        with run_server(library) as url, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
            disk_url, middle_id = (
                (directory / "viewer.html").as_uri(),
                document.components[len(document.components) // 2].id,
            )
            cases = {"peer: all typeset at once": (write_naive_page(document, directory), ".done", True)}
            for location, base_url in (("disk", disk_url), ("served", f"{url}/")):
                cases[f"{location}: read"] = (f"{base_url}#/read?paper={name}", "article h1", True)
                cases[f"{location}: proof, halfway in"] = (
                    f"{base_url}#/proof?paper={name}&at={middle_id}",
                    ".sheet img",
                    True,
                )
                batch_url = (
                    (library.batches.get_directory(large_batch_id) / "viewer.html").as_uri()
                    if location == "disk"
                    else base_url
                )
                cases[f"{location}: batch of {BATCH_SIZE:,}"] = (
                    f"{batch_url}#/batch?id={large_batch_id}",
                    ".entry",
                    False,
                )
            print(f"{'':28} paint s  to peer  page's CPU s  a frame, ms: CPU  median     95% longest")
            peer_seconds = None
            for label, (page_url, selector, should_scroll) in cases.items():
                paint_seconds, page_cpu_seconds, frame_stats = measure_page_load(
                    browser, page_url, selector, should_scroll, REPEAT_COUNT if peer_seconds else 1
                )
                peer_seconds = peer_seconds or paint_seconds
                frame_columns = "".join(f"{ms:8.0f}" for ms in frame_stats)
                print(
                    f"{label:28} {paint_seconds:7.2f} {paint_seconds / peer_seconds:8.2f} {page_cpu_seconds:13.2f}"
                    f"{'':10}{frame_columns}",
                    flush=True,
                )


def measure_page_load(browser, url, selector, should_scroll, repeat_count):
    """Return the median seconds until `selector` is painted, the median CPU seconds, and the frame statistics.

    Each load starts with an empty cache.
    """
    paint_seconds, cpu_samples, frame_stats = [], [], []
    for index in range(repeat_count):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(300_000)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.add_init_script(f"({WAIT_FOR_PAINT_SCRIPT})({selector!r})")
        page.goto(url)
        paint_seconds.append(page.evaluate("paintTime") / 1000)
        cpu_samples.append(read_cpu_seconds(devtools))
        if should_scroll and index == repeat_count - 1:
            frame_stats = measure_scrolling(page, devtools)
        page.close()
    return statistics.median(paint_seconds), statistics.median(cpu_samples), frame_stats


def measure_scrolling(page, devtools):
    """Return the mean CPU time per frame, and the median, 95th percentile and maximum frame interval, in ms."""
    before = read_cpu_seconds(devtools)
    frame_intervals = sorted(page.evaluate(SCROLL_SCRIPT, FRAME_COUNT))
    cpu_ms_per_frame = 1000 * (read_cpu_seconds(devtools) - before) / FRAME_COUNT
    return [cpu_ms_per_frame, *(frame_intervals[int(quantile * (FRAME_COUNT - 1))] for quantile in (0.5, 0.95, 1))]


def read_cpu_seconds(devtools):
    """Return the CPU seconds of the page's main thread: script, style, layout and paint."""
    metrics = devtools.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def create_large_batch(library, report):
    """Record a batch of synthetic outcomes in the store and in a batch directory, and return its id."""
    [template_item], rng = library.batches.list_items(report.id), random.Random(1)
    items = []
    for number in range(1, BATCH_SIZE + 1):
        score = 1 - min(0.6, rng.expovariate(14))
        grade = "A" if score >= 0.85 else "B" if score >= 0.75 else "C"
        causes = {} if grade == "A" else {"low_score": f"the overall score is {score:.2f}"}
        overrides = {
            "number": number,
            "paper": f"synthetic-{number}",
            "overall": score,
            "grade": grade,
            "causes": causes,
        }
        items.append(Item.model_validate(template_item.model_dump() | overrides))
    large_report = ReportBuilder(items).build_report(
        report.model_copy(update={"id": f"{report.id}-large", "started": datetime.now(UTC)})
    )
    with library.store.open_writer() as writer:
        writer.save_batch(Batch(id=large_report.id, status="finished", report=large_report.model_dump(mode="json")))
        for item in items:
            details = item.model_dump(mode="json")
            writer.save_outcome(large_report.id, Outcome(input=str(item.number), status=item.status, details=details))
    start_time = time.perf_counter()
    write_batch_files(library.batches.get_directory(large_report.id), large_report, items)
    print(f"a batch directory of {BATCH_SIZE:,} papers, with its viewer: {time.perf_counter() - start_time:.2f} s")
    return large_report.id


def write_naive_page(document, directory):
    """Write `document` as one page that typesets every formula on load, and return its URL."""

    def render_component(component):
        tag, fragments, offset = "div" if component.type == "equation" else "span", [], 0
        for span in (span for span in component.spans if span.type == "math"):
            latex = component.text[span.start + 1 : span.end - 1]
            fragments += [
                html.escape(component.text[offset : span.start]),
                f"<{tag} class=m>{html.escape(latex)}</{tag}>",
            ]
            offset = span.end
        return f"<section>{''.join(fragments)}{html.escape(component.text[offset:])}</section>"

    page_path = directory / "naive.html"
    page_path.write_text(
        "<!doctype html><meta charset=utf-8><link rel=stylesheet href=viewer.files/vendor/katex/katex.min.css>"
        "<script src=viewer.files/vendor/katex/katex.min.js></script><body style='max-width:44rem'>"
        + "".join(map(render_component, document.components))
        + "<script>for (const m of document.querySelectorAll('.m'))"
        " katex.render(m.textContent, m, {displayMode: m.tagName == 'DIV', throwOnError: false, strict: false});"
        " document.body.className = 'done'</script>",
        "utf-8",
    )
    return page_path.as_uri()


if __name__ == "__main__":
    main()
