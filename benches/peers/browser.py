"""Times a step in Chromium beside the native one: `python benches/peers/browser.py target/release/choreograph`.

It needs the built runtime, `chromium`, and playwright and brotli from PyPI. Nothing is drawn. Each figure is the median of three
runs of 300 frames after frame 0, taken in turns. The page's time holds its recording, and its compiler's warming up.
"""

import gzip
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import brotli
from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).parents[2]
RUNTIME = ROOT / "target/browser-runtime"
FRAMES = 300
WRITTEN = {
    "An awake pile of 1,000 boxes": """<physics sleep="false"/><ground/>
        <repeat id="x" begin="0" end="9"><repeat id="y" begin="0" end="9"><repeat id="z" begin="0" end="9">
          <node position="({#x} * 1.1) ({#y} + 0.5) ({#z} * 1.1)" physical="true"><box/></node>
        </repeat></repeat></repeat>""",
    "1,000 Rhai handlers": """<repeat id="i" begin="1" end="1000">
          <node position="{#i} 0 0"><box/><on every="frame">me.y = sin(now * 90 + me.x);</on></node>
        </repeat>""",
}
SHIPPED = {
    "`swarm.xml`": "graphics/swarm.xml",
    "`chimney.xml`, a gas": "fluids/chimney.xml",
}
TIME_STEPS = """(frames) => {
    choreograph.step(0);
    const start = performance.now();
    for (let frame = 1; frame <= frames; frame++) choreograph.step(frame / 60);
    return (performance.now() - start) / frames;
}"""


def native_ms(command: str, scene: Path) -> float:
    words = [
        command,
        "simulate",
        str(scene),
        "--frames",
        str(FRAMES),
        "--quiet",
        "--stats",
        "-",
    ]
    return float(json.loads(subprocess.check_output(words))["mean_frame_ms"])


def page_ms(browser: Browser, site: Path) -> float:
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        # The page then runs no frame of its own.
        page.add_init_script("window.requestAnimationFrame = () => 0")
        page.route(
            "**/*", lambda it: it.fulfill(path=site / it.request.url.split("/", 3)[3])
        )
        page.goto("http://localhost/index.html")
        page.wait_for_selector("body[data-state=running]", state="attached")
        return float(page.evaluate(TIME_STEPS, FRAMES))


def main(command: str) -> None:
    files = [it.read_bytes() for it in RUNTIME.iterdir() if it.suffix != ".gzipped"]
    whole = sum(map(len, files)) / 1e6
    gzipped = sum(len(gzip.compress(it)) for it in files) / 1e6
    packed = sum(len(brotli.compress(it)) for it in files) / 1e6
    print(f"The runtime, in MB: {whole:.2f}, gzip {gzipped:.2f}, Brotli {packed:.2f}")
    print("\n| A step of | Native | In Chromium | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        site, scenes = Path(folder, "site"), {}
        for number, (name, content) in enumerate(WRITTEN.items()):
            scenes[name] = Path(folder, f"{number}.xml")
            scenes[name].write_text(f"<scene>{content}</scene>")
        scenes.update({name: ROOT / "scenes" / file for name, file in SHIPPED.items()})
        for name, scene in scenes.items():
            export = [command, "export", str(scene), "-o", str(site)]
            subprocess.check_output([*export, "--runtime", str(RUNTIME)])
            runs = [
                (native_ms(command, scene), page_ms(browser, site)) for _ in range(3)
            ]
            native, page = map(statistics.median, zip(*runs))
            print(f"| {name} | {native:.2f} ms | {page:.2f} ms | {page / native:.2f} |")


if __name__ == "__main__":
    main(sys.argv[1])
