"""Soaks a whole installation: `python benches/peers/soak.py target/release/choreograph [MINUTES]`.

One run has a window, sound, video, a hub with guests, MIDI, a serial port, DMX and a tracker, and is saved every three
seconds. The soak fails if any of them stops working, or if the run or the hub grows from the second fifth to the last.
A run at a hub keeps no history for the timeline, which would grow by design.

MINUTES is 10 by default, and is rounded to halves. Memory rises at first, so only several minutes tell much about it.
It needs Linux, `Xvfb`, `jackd`, `ffmpeg`, ALSA's library, and JACK-Client from PyPI.
"""

import array
import contextlib
import itertools
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tty
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median

import jack
from rig import COMMAND, RATE, jack_server, port, running

SCENES = Path(__file__).resolve().parents[2] / "scenes"
MOST_GROWTH_IN_MEBIBYTES = 4
CHECK_SECONDS = 30
# How often each sign of life must show between two checks. An idle machine gives several times as many.
LEAST = {"frames": 180, "saves": 2, "DMX changes": 60, "MIDI replies": 30}
LEAST |= {"serial replies": 10, "blobs come": 10, "blobs gone": 10}
LEAST |= {"video steps": 10, "video pictures": 20, "video switches": 1}
LEAST |= {"video sound": 30, "node sound": 30}
LEAST |= {"guests joined": 1, "guests heard": 1, "guests left": 1}

# A sound card that writes into a pipe.
CARD = 'pcm.default { type file; slave.pcm { type null }; file "speaker"; format raw }'
# All copies load this file, and `part` is what only the show or only a guest has.
ROOM = """<scene><avatar href="#figure"/><include href="{#part}.xml"/>
  <template id="figure"><sphere radius="0.2"/></template></scene>"""
GUEST = '<scene><stream name="t"/><on every="0.5">me.send("evt_wave");</on></scene>'
# The show prints the signs that only it can see. The video alone reaches the top of the window.
SHOW = """<scene><viewpoint position="0 0 6"/><node id="saveVERSION"><on at="0">print("saves");</on></node>
  <on every="frame">print("frames");</on>
  <node id="screen" position="0 2 -2"><plane size="12 4" lit="false"><texture id="film" href="long.webm"/></plane>
    <scalar id="last" type="float"/><on change="film.duration">print("video switches");</on>
    <on every="0.25">if me["film.time"] > me.last { print("video steps"); } me.last = me["film.time"];</on>
    <on every="6">me["film.href"] = if me["film.duration"] > 3 { "short.webm" } else { "long.webm" };</on></node>
  <template id="bell" position="-3 -1 0"><box size="0.3"/><sound href="bell.ogg"/>
    <on at="0">me.play(); after(0.25, "done");</on><on message="done">me.remove();</on></template>
  <on every="0.5">create("bell", #{ id: `bell${frame}` });</on>
  <stream name="t"/><on message="wave_evt">print("guests heard");</on>
  <on message="user_joined">print("guests joined");</on><on message="user_left">print("guests left");</on>
  <midi id="keys" port="keyboard"/><on osc="/keys/note">udp("keys", "note", 1, event.args[1] + 12, 100);</on>
  <serial id="board" port="./cable"/><on osc="/board ping">udp("board", "pong");</on>
  <host id="lamps" format="artnet" address="{#lamps}"/>
  <node id="lamp"><dmx channel="1"/><on every="frame">me.color = hsl(frame * 5 % 360, 1, 0.5);</on></node>
  <template id="visitor"><sphere radius="0.2"/><touchSensor radius="0.2"/><scalar id="track" type="int"/>
    <on at="0">print("blobs come");
      if me.track >= 10 && !(`track_${me.track - 10}` in node) { print("blobs gone"); }</on></template>
  <node id="floor" position="0 -1.5 0"><tracker href="#visitor" osc="/blob" size="4 1" plane="xz" timeout="0.5"/></node>
</scene>"""

seen: Counter[str] = Counter()
said: Counter[str] = Counter()
ending = threading.Event()
Process = subprocess.Popen[str]


def ticks(seconds: float) -> Iterator[int]:
    """Counts from 1 at this pace, until the soak ends."""
    return itertools.takewhile(lambda _: not ending.wait(seconds), itertools.count(1))


@contextlib.contextmanager
def listening(words: str) -> Iterator[tuple[Process, str]]:
    """A `choreograph` command and its address. Its prints and the first line of each warning are counted."""

    def count(lines: Iterable[str]) -> None:
        with contextlib.suppress(ValueError):
            for line in map(str.rstrip, lines):
                if line.startswith("listening on "):
                    addresses.append(line.split()[2])
                elif line[:1].isalpha():
                    (seen if line in LEAST else said)[line] += 1

    addresses: list[str] = []
    command = [COMMAND, *words.split(), "--listen", "127.0.0.1:0"]
    with running(*command, stderr=subprocess.PIPE) as process:
        for pipe in [process.stdout, process.stderr]:
            threading.Thread(target=count, args=[pipe], daemon=True).start()
        wait_for(f"`{words}`", lambda: bool(addresses), process)
        yield process, addresses[0]
    if process.returncode:
        sys.exit(f"`{words}` ended with status {process.returncode}")


def wait_for(what: str, condition: Callable[[], bool], process: Process) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if process.poll() is not None or time.monotonic() > deadline:
            sys.exit(f"{what} did not start")
        time.sleep(0.1)


def save(version: int) -> None:
    Path("draft").write_text(SHOW.replace("VERSION", str(version)))
    Path("draft").replace("show.xml")


def edit() -> None:
    for version in ticks(3):
        save(version)


def invite(hub: str) -> None:
    words = f"run room.xml --set part=guest --headless --frames 120 --listen 0 --hub tcp://{hub}"
    silent = ["env", f"ALSA_CONFIG_PATH={os.devnull}", COMMAND, *words.split()]
    for number in ticks(1):
        with running(*silent, "--name", f"guest{number}") as guest:
            while guest.poll() is None and not ending.wait(0.1):
                pass


def track(address: str) -> None:
    host, number = address.split(":")
    with socket.socket(type=socket.SOCK_DGRAM) as camera:
        for tick in ticks(0.05):
            blob = f"/blob {tick // 5} {tick % 50 / 50} 0.5;"
            camera.sendto(blob.encode(), (host, int(number)))


def plug_and_unplug() -> None:
    for _ in ticks(1):
        board, cable = os.openpty()
        tty.setraw(cable)
        os.symlink(os.ttyname(cable), "cable")
        for _ in itertools.islice(ticks(0.1), 50):
            os.write(board, b"ping\n")
            if select.select([board], [], [], 0)[0]:
                seen["serial replies"] += os.read(board, 4096).count(b"pong")
        os.unlink("cable")
        os.close(board)
        os.close(cable)


def play_keys() -> None:
    client = jack.Client("keyboard", no_start_server=True)
    inlet = client.midi_inports.register("in")
    outlet = client.midi_outports.register("out")

    def process(_frames: int) -> None:
        outlet.clear_buffer()
        outlet.write_midi_event(0, b"\x90\x3c\x64")
        notes = [bytes(event) for _, event in inlet.incoming_midi_events()]
        seen["MIDI replies"] += notes.count(b"\x90\x48\x64")

    client.set_process_callback(process)
    with client:
        ending.wait()


def watch_lamps(lamps: socket.socket) -> None:
    last = b""
    for _ in ticks(0):
        if select.select([lamps], [], [], 0.1)[0]:
            color = lamps.recv(1000)[18:21]
            seen["DMX changes"] += color != last
            last = color


def watch_screen() -> None:
    """Xvfb keeps its screen in a file, which ends with the 200 rows of pixels."""
    last = b""
    for _ in ticks(0.1):
        top = Path("Xvfb_screen0").read_bytes()[-200 * 320 * 4 : -150 * 320 * 4]
        seen["video pictures"] += top != last
        last = top


def be_a_speaker() -> None:
    """Takes the mix in real time. The video is the same in both channels, and the bells are to the left."""
    with open("speaker", "rb") as pipe:
        due = time.monotonic()
        while block := pipe.read(RATE // 50 * 8):
            samples = array.array("f", block)
            if max(samples) > 1e-4:
                is_centred = samples[::2] == samples[1::2]
                seen["video sound" if is_centred else "node sound"] += 1
            due = max(due + 1 / 50, time.monotonic() - 0.1)
            time.sleep(max(0, due - time.monotonic()))


def install(stack: contextlib.ExitStack) -> dict[str, Process]:
    """Starts everything in the current folder. The stack ends it in the opposite order."""
    shutil.copy(SCENES / "interaction/bell.ogg", ".")
    shutil.copy(SCENES / "pieces/fire.webm", "long.webm")
    cut = "ffmpeg -v error -nostdin -i long.webm -t 2 -c copy short.webm"
    subprocess.run(cut.split(), check=True)
    Path("room.xml").write_text(ROOM)
    Path("guest.xml").write_text(GUEST)
    save(0)
    os.mkfifo("speaker")
    Path("alsa.conf").write_text(CARD)
    # The run cannot end unless its sound is taken, so this thread outlasts the others.
    threading.Thread(target=be_a_speaker, daemon=True).start()
    xvfb = "Xvfb -displayfd 1 -screen 0 320x200x24 -fbdir . -noreset -nolisten tcp"
    display = stack.enter_context(running(*xvfb.split())).stdout
    os.environ["DISPLAY"] = f":{int(next(display or iter([])))}"
    os.environ.pop("WAYLAND_DISPLAY", None)
    os.environ.update(ALSA_CONFIG_PATH="./alsa.conf", PULSE_SERVER="unix:none")
    stack.enter_context(jack_server(2048))
    lamps, number = port()
    hub, meeting = stack.enter_context(listening("serve"))
    words = f"run room.xml --set part=show --set lamps={number} --hub tcp://{meeting}"
    run, address = stack.enter_context(listening(words + " --size 320x200"))
    tasks = [edit, plug_and_unplug, play_keys, watch_screen, lambda: watch_lamps(lamps)]
    tasks += [lambda: invite(meeting), lambda: track(address)]
    for task in tasks:
        thread = threading.Thread(target=task)
        thread.start()
        stack.callback(thread.join)
        stack.callback(ending.set)
    wait_for("the first frame", lambda: seen["frames"] > 0, run)
    return {"Run": run, "Hub": hub}


def measure(process: Process) -> dict[str, float]:
    folder = Path(f"/proc/{process.pid}")
    pages = int((folder / "statm").read_text().split()[1])
    threads, children = list((folder / "task").iterdir()), 0
    for thread in threads:
        with contextlib.suppress(OSError):
            children += len((thread / "children").read_text().split())
    return {
        "MiB resident": pages * os.sysconf("SC_PAGE_SIZE") / 2**20,
        "open files": len(os.listdir(folder / "fd")),
        "threads": len(threads),
        "children": children,
    }


def soak(processes: dict[str, Process], seconds: int) -> dict[str, list[float]]:
    """Reads each measure once a second, and stops at the first check that fails."""
    readings, checked = defaultdict(list), seen.copy()
    for second in range(1, seconds + 1):
        time.sleep(1)
        for name, process in processes.items():
            if process.poll() is not None:
                sys.exit(
                    f"{name}: ended after {second} s with status {process.returncode}"
                )
            for what, value in measure(process).items():
                readings[f"{name}: {what}"].append(value)
        if second % CHECK_SECONDS == 0:
            new, checked = seen.copy() - checked, seen.copy()
            if few := {it: new[it] for it in LEAST if new[it] < LEAST[it]}:
                sys.exit(f"too few in the {CHECK_SECONDS} s up to {second} s: {few}")
    return readings


def report(readings: dict[str, list[float]]) -> None:
    print("| Measure | Median of each tenth |\n|---|---|")
    grown = []
    for name, values in readings.items():
        size = len(values) // 10
        tenths = [values[it * size : (it + 1) * size] for it in range(10)]
        print(f"| {name} | {', '.join(f'{round(median(it), 1):g}' for it in tenths)} |")
        early, late = tenths[2] + tenths[3], tenths[8] + tenths[9]
        # Decoders and guests come and go, so a count has grown only if it is usually above its earlier peak.
        most = median(early) + MOST_GROWTH_IN_MEBIBYTES if "MiB" in name else max(early)
        if median(late) > most:
            grown.append(name)
    print("\nSeen: " + ", ".join(f"{seen[it]:,} {it}" for it in LEAST))
    if grown:
        sys.exit(f"these grew: {grown}")


def main() -> None:
    minutes = float(sys.argv[2]) if sys.argv[2:] else 10
    checks = max(1, round(minutes * 60 / CHECK_SECONDS))
    for number in [signal.SIGTERM, signal.SIGHUP]:
        signal.signal(number, lambda *_: sys.exit("stopped"))
    try:
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            stack.enter_context(contextlib.chdir(folder))
            report(soak(install(stack), checks * CHECK_SECONDS))
    finally:
        for line, times in said.items():
            print(f"{times:5} x {line}", file=sys.stderr)


if __name__ == "__main__":
    main()
