"""Opens reports or figures in Chromium, at desktop and phone widths, and lists what a reader would trip over.

Needs the Python package playwright, and chromium on the PATH. Exits with status 1 if anything is wrong.
"""

import argparse
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

WIDTHS = (1280, 375)
LAYOUT_FAULTS = """() => {
  const faults = [], root = document.documentElement, SMALLEST = 9, SLACK = 1;
  if (document.querySelector("parsererror")) faults.push("not well-formed");
  if (document.body && root.scrollWidth > root.clientWidth) faults.push("the page scrolls sideways");
  const ids = [...document.querySelectorAll("[id]")].map(element => element.id);
  for (const id of ids.filter((id, at) => ids.indexOf(id) < at)) faults.push(`the id ${id} repeats`);
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect(), scale = frame.width / svg.viewBox.baseVal.width;
    const fault = words => faults.push(`${svg.querySelector("title").textContent}: ${words}`);
    const labels = [...svg.querySelectorAll("text")].map(text => [text, text.getBoundingClientRect()]);
    labels.forEach(([text, a], at) => {
      const name = JSON.stringify(text.textContent);
      if (parseFloat(getComputedStyle(text).fontSize) * scale < SMALLEST) fault(`${name} is too small`);
      if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
        fault(`${name} is clipped`);
      for (const [other, b] of labels.slice(0, at)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > SLACK && down > SLACK) fault(`${name} overlaps ${JSON.stringify(other.textContent)}`);
      }
    });
  }
  return faults;
}"""


def check(browser: Browser, path: Path, width: int, screenshots: Path | None) -> list[str]:
    faults: list[str] = []
    page, address = browser.new_page(viewport={"width": width, "height": 900}), path.resolve().as_uri()
    page.on("console", lambda message: faults.append(f"console: {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"error: {error.message}"))
    page.on("request", lambda request: faults.extend([f"request: {request.url}"] * (request.url != address)))
    page.goto(address)
    faults += page.evaluate(LAYOUT_FAULTS)
    if screenshots:
        name = f"{path.resolve().parent.name}-{path.stem}-{width}.png"
        page.screenshot(path=screenshots / name, full_page=path.suffix == ".html")
    page.close()
    return [f"{path} at {width} px: {fault}" for fault in faults]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="report.html or SVG files")
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of each")
    arguments = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        views = [(path, width) for path in arguments.paths for width in WIDTHS]
        faults = [fault for path, width in views for fault in check(browser, path, width, arguments.screenshots)]
    print("\n".join(faults) or f"No faults in {len(views)} views.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
