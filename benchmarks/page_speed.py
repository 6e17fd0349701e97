"""How quick the HTML report is in Chromium at 5,000 episodes, beside the same page at 500.

Run: python -m benchmarks.page_speed RESULTS.json
The episodes that `vakra-eval --json` saved there are repeated, as other tasks, up to each size.
"""

import json
import os
import shutil
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

SIZES = (5_000, 500)
ROUNDS = 5

# Milliseconds from each action until the page has drawn its result.
ACTIONS = """async () => {
  const get = (selector) => document.querySelector(selector);
  const drawn = async () => {
    do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    while (get("#list").ariaBusy === "true");
  };
  const enter = (name, value) => () => {
    get(`[name=${name}]`).value = value;
    get(`[name=${name}]`).dispatchEvent(new Event("input", { bubbles: true }));
  };
  await drawn();
  const times = { load: performance.now() };
  for (const [name, act] of Object.entries({
    "sort": enter("sort", "question"),
    "first search": enter("search", "the"),
    "later search": enter("search", "a e"),
    "filter": enter("verdict", "fail"),
    "open an episode": () => get(".row").click(),
  })) {
    const started = performance.now();
    act();
    await drawn();
    times[name] = performance.now() - started;
  }
  return times;
}"""


def page_of(results: Path, size: int, folder: Path) -> Path:
    saved = json.loads(results.read_text("utf-8"))
    given = saved["episodes"]
    saved["episodes"] = [
        each | {name: f"{each[name]}-{n // len(given)}" for name in ("episode_id", "task_id")}
        for n, each in enumerate(islice(cycle(given), size))
    ]
    repeated, page = folder / f"{size}.json", folder / f"{size}.html"
    repeated.write_text(json.dumps(saved))
    command = [sys.executable, "-m", "evaluator", str(repeated), "--html", str(page)]
    subprocess.run(command, check=True, capture_output=True)
    return page


def milliseconds(browser: Browser, path: Path) -> dict[str, float]:
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(path.as_uri())
        times: dict[str, float] = page.evaluate(ACTIONS)
    return times


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not (chromium := shutil.which(os.environ.get("CHROMIUM", "chromium"))):
        sys.exit("Install Chromium, or name it in CHROMIUM.")
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        pages = [page_of(Path(sys.argv[1]), size, Path(scratch)) for size in SIZES]
        browser = playwright.chromium.launch(executable_path=chromium)
        rounds = [[milliseconds(browser, page) for page in pages] for _ in range(ROUNDS)]
        rows = {"file, kB": [page.stat().st_size / 1000 for page in pages]}
    for name in rounds[0][0]:
        rows[f"{name}, ms"] = [median(t[name] for t in own) for own in zip(*rounds, strict=True)]
    print(f"{'Episodes':22}{SIZES[0]:8,}{SIZES[1]:8,}{'Ratio':>8}")
    for name, (large, small) in rows.items():
        print(f"{name:22}{large:8,.0f}{small:8,.0f}{large / small:7.1f}x")


if __name__ == "__main__":
    main()
