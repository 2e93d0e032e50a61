"""Time the labelling page, from a key press to the next series on screen, in Chromium.

python benchmarks/page.py [--series 5000] [--channels 3] [--steps 100] [--think 0.5]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from playwright.sync_api import sync_playwright

# A task queued from an animation frame runs once that frame has been painted.
STOPWATCH = """() => {
  let pressed;
  addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => {
    window.lap(performance.now() - pressed);
  }))).observe(document.getElementById("question"), { childList: true });
}"""
NEXT_LAP = "() => { window.timed = new Promise((resolve) => { window.lap = resolve; }); }"


def random_walks(count: int, channels: int, steps: int) -> np.ndarray:
    """Every tenth has a bump."""
    rng = np.random.default_rng(0)
    cube = rng.normal(size=(count, channels, steps)).cumsum(axis=-1) / np.sqrt(steps)
    centres = rng.uniform(0.2, 0.8, (len(cube[::10]), 1))
    cube[::10, 0] += 2 * np.exp(-(((np.linspace(0, 1, steps) - centres) / 0.05) ** 2))
    return cube


def time_answers(url: str, answers: int, think: float) -> list[float]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(url)
        page.wait_for_selector("body[aria-busy=false]")
        page.evaluate(STOPWATCH)
        times = []
        for _ in range(answers):
            key = "n" if int(page.inner_text("#question")) % 10 else "y"
            page.evaluate(NEXT_LAP)
            time.sleep(think)
            page.keyboard.press(key)
            times.append(page.evaluate("window.timed"))
        return times


@click.command(help=__doc__)
@click.option("--series", default=5000)
@click.option("--channels", default=3)
@click.option("--steps", default=100)
@click.option("--answers", default=30)
@click.option("--think", default=0.5, help="Seconds spent looking at each series.")
def main(series: int, channels: int, steps: int, answers: int, think: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "pool.npy")
        np.save(data, random_walks(series, channels, steps))
        command = [sys.executable, "-m", "tsactive", "label", data, "--positive", "0"]
        started = time.perf_counter()
        with subprocess.Popen(
            [*command, "--no-browser", "--port", "0"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                url = server.stdout.readline().split()[-1]
                print(
                    f"{series} × {channels} × {steps}: up in {time.perf_counter() - started:.1f} s"
                )
                times = time_answers(url, answers, think)
            finally:
                server.terminate()
    median, high, worst = np.percentile(times, [50, 95, 100])
    print(f"Key to screen: median {median:.0f} ms, 95% {high:.0f} ms, worst {worst:.0f} ms")


if __name__ == "__main__":
    main()
