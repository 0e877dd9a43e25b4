"""Regenerate docs/navigator.png from the sample paper. Needs the `dev` extra, and chromium on PATH."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        convert_command = [
            sys.executable,
            "-m",
            "udom",
            "convert",
            str(ROOT / "examples" / "sample"),
            "-o",
            directory,
            "--viewer",
        ]
        subprocess.run(convert_command, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(
            viewport={"width": 1280, "height": 830}, device_scale_factor=1.5, reduced_motion="reduce"
        )
        page.goto(f"{Path(directory, 'viewer.html').as_uri()}#/proof?paper=sample&at=sec:2")
        page.get_by_role("switch").check()
        page.evaluate("document.fonts.ready")
        page.get_by_role("button", name="Choose nothing").click()
        page.locator('.part[data-id="sec:2"]').evaluate("part => scrollBy(0, part.getBoundingClientRect().top - 76)")
        page.locator('.part[data-id="eq:3"]').click()
        page.locator(".sheet img").nth(1).wait_for()
        page.locator(".sheet img").evaluate_all("images => Promise.all(images.map(image => image.decode()))")
        screenshot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    # With a palette the file is a third as large. The default method would merge the pale tints.
    screenshot.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=4).save(
        ROOT / "docs" / "navigator.png", optimize=True
    )


if __name__ == "__main__":
    main()
