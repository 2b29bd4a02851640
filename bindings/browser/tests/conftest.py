"""Exports scenes with the real runtime, serves them on loopback, and opens them in headless Chromium."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[3]
COMMAND = os.environ.get("CHOREOGRAPH", str(ROOT / "target/debug/choreograph"))
SCREENSHOTS = ROOT / "target/browser-screenshots"
DEVICES = {
    "desktop": {"viewport": {"width": 1024, "height": 640}},
    "phone": {
        "viewport": {"width": 360, "height": 640},
        "device_scale_factor": 2,
        "has_touch": True,
        "is_mobile": True,
    },
}


class Visitor:
    """One person with a page open. On a phone, all pointing is by touch."""

    def __init__(self, page, device):
        self.page, self.device, self.complaints = page, device, []
        self.devtools = page.context.new_cdp_session(page)
        page.on("console", self.hear)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))

    def hear(self, message):
        # With no graphics card, Chromium reads each picture back, and says that this is slow.
        if message.type in ("warning", "error") and "GPU stall due to ReadPixels" not in message.text:
            self.complaints.append(message.text)

    def wait_until(self, condition):
        self.page.wait_for_function(condition, polling=50, timeout=120_000)

    def wait_pictures(self, count=2):
        self.page.evaluate("async (count) => { while (count--) await new Promise(requestAnimationFrame); }", count)

    def place_of(self, node):
        self.wait_until(f"choreograph.placeOf({node!r})")
        return self.page.evaluate(f"[...choreograph.placeOf({node!r})]")

    def touch(self, kind, *points):
        fingers = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(points)]
        self.devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        self.wait_pictures(1)

    def click(self, node):
        tap = self.page.touchscreen.tap if self.device == "phone" else self.page.mouse.click
        tap(*self.place_of(node))
        self.wait_pictures()

    def drag(self, start, end, button="left"):
        path = [[a + (b - a) * step / 2 for a, b in zip(start, end)] for step in (1, 2)]
        if self.device == "phone":
            self.touch("touchStart", start)
            for point in path:
                self.touch("touchMove", point)
            return self.touch("touchEnd")
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        for point in path:
            self.page.mouse.move(*point)
            self.wait_pictures(1)
        self.page.mouse.up(button=button)
        self.wait_pictures()

    def download(self, name):
        self.page.evaluate("document.getElementById('files').open = true")
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name, exact=True).click()
        self.page.evaluate("document.getElementById('files').open = false")
        return Path(started.value.path()).read_bytes()

    def trace(self):
        return [json.loads(line) for line in self.download("trace.jsonl").splitlines()]

    def said(self):
        return [entry["value"] for entry in self.trace() if entry["kind"] == "console"]

    def screenshot(self, name):
        return self.page.screenshot(path=SCREENSHOTS / f"{name}-{self.device}.png", timeout=120_000)


class Studio:
    """An author's folder, with the servers and pages that a test has started."""

    def __init__(self, folder, browser):
        self.folder, self.browser, self.processes, self.contexts, self.address = folder, browser, [], [], None

    def run(self, *words):
        done = subprocess.run([COMMAND, *map(str, words)], cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *words):
        """Returns the address that the process listens on."""
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as out:
            self.processes.append(subprocess.Popen(words, cwd=self.folder, stdout=out, stderr=out))
        while "\n" not in log.read_text().partition("listening on ")[2]:
            with pytest.raises(subprocess.TimeoutExpired):
                self.processes[-1].wait(0.05)
        return log.read_text().partition("listening on ")[2].split()[0]

    def publish(self, scene, *options):
        """`scene` is the name of one anywhere under `scenes/`, or else XML."""
        if scene.startswith("<"):
            path = self.folder / "scene.xml"
            path.write_text(scene)
        else:
            [path] = (ROOT / "scenes").rglob(f"{scene}.xml")
        self.run("export", path, "-o", "site", "--runtime", ROOT / "target/browser-runtime", *options)
        self.address = self.address or self.start(
            sys.executable, ROOT / "examples/collect.py", "site", "results", "--port", "0"
        )

    def visit(self, device="desktop", link="#trace", before="", state="running", waits=2, **context):
        self.contexts.append(self.browser.new_context(**{**DEVICES[device], **context}))
        visitor = Visitor(self.contexts[-1].new_page(), device)
        visitor.page.set_default_timeout(120_000)
        visitor.page.add_init_script(before)
        visitor.page.goto(self.address + link)
        visitor.wait_until("['running', 'ended', 'failed'].includes(document.body.dataset.state)")
        assert visitor.page.evaluate("document.body.dataset.state") == state, "\n".join(visitor.complaints)
        visitor.wait_pictures(waits)
        return visitor

    def assert_replays(self, visitor, name):
        """The trace is downloaded first, so the recording goes on for longer."""
        trace = visitor.download("trace.jsonl").decode()
        (self.folder / "site/visit.cues").write_bytes(visitor.download(f"{name}.cues"))
        replayed = self.run("simulate", "--cues", "site/visit.cues")
        assert replayed[: len(trace)].splitlines() == trace.splitlines()
        return trace


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        options = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)


@pytest.fixture
def studio(tmp_path, browser):
    studio = Studio(tmp_path, browser)
    yield studio
    for context in studio.contexts:
        context.close()
    for process in studio.processes:
        process.terminate()
        process.wait()


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param
