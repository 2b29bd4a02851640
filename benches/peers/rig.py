"""Measures devices and followers on the real command: `python benches/peers/rig.py target/release/choreograph`.

It needs `jackd`, and JACK-Client from PyPI. All times are taken in this process, so they hold its own delays too.
"""

import array
import contextlib
import itertools
import json
import math
import os
import queue
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import wave
from collections.abc import Iterator
from pathlib import Path

import jack

FRAME = 1 / 60
RATE = 48_000
COMMAND = str(Path(sys.argv[1]).resolve())


@contextlib.contextmanager
def running(
    *words: str, stderr: int = subprocess.DEVNULL
) -> Iterator[subprocess.Popen[str]]:
    """A process that ends with the block, and is killed if it ignores SIGTERM."""
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=stderr, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()


@contextlib.contextmanager
def jack_server(period: int) -> Iterator[None]:
    """A JACK server with no hardware, for this process and its children. It waits for a busy client."""
    os.environ["JACK_DEFAULT_SERVER"] = f"choreograph-bench-{os.getpid()}"
    with running(*f"jackd --no-realtime --sync -t 5000 -d dummy -p {period}".split()):
        subprocess.run(["jack_wait", "-w", "-t", "30"], check=True, capture_output=True)
        yield


def scene(
    content: str, *options: str
) -> contextlib.AbstractContextManager[subprocess.Popen[str]]:
    Path("scene.xml").write_text(f"<scene>{content}</scene>")
    return running(COMMAND, "run", "scene.xml", "--headless", "--no-watch", *options)


def port() -> tuple[socket.socket, int]:
    own = socket.socket(type=socket.SOCK_DGRAM)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    own.settimeout(10)
    own.bind(("127.0.0.1", 0))
    return own, own.getsockname()[1]


def spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds) * 1e3:.1f} ms, longest {max(seconds) * 1e3:.1f} ms, of {len(seconds)}"


def midi() -> None:
    """From handing a note to a JACK client, with periods of 128 samples, until the scene's reply is read."""
    replies, number = port()
    notes: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    with jack_server(128):
        client = jack.Client("keyboard", no_start_server=True)
        outlet = client.midi_outports.register("out")

        def process(_frames: int) -> None:
            outlet.clear_buffer()
            while not notes.empty():
                outlet.write_midi_event(0, notes.get())

        client.set_process_callback(process)
        content = f"<midi id='keys' port='keyboard'/><host id='me' address='{number}'/>"
        with (
            client,
            scene(
                content + '<on osc=\'/keys/note\'>udp("me", "got");</on>',
                "--listen",
                "0",
            ),
        ):
            time.sleep(2)
            delays = []
            for _ in range(500):
                time.sleep(random.random() * FRAME)
                start = time.perf_counter()
                notes.put(bytes([0x90, 60, 100]))
                replies.recv(100)
                delays.append(time.perf_counter() - start)
    print(
        f"a MIDI note to its reply: {spread(delays)}; {sum(it > 2 * FRAME for it in delays)} took over two frames"
    )


def dmx() -> None:
    """32 universes of 170 lamps that all change. A frame is late if it comes a whole frame after its time."""
    lamps, number = port()
    content = f"""<host id='me' address='{number}'/><on every='frame'>udp("me", "frame");</on>
        <repeat id='u' end='32'><host id='u{{#u}}' format='artnet' address='{number}' universe='{{#u}}'/>
          <node color='red'><animate attribute='color' to='blue' dur='60'/>
            <repeat id='i' end='170'><node><dmx host='u{{#u}}' channel='({{#i}} * 3 - 2)'/></node></repeat>
          </node></repeat>"""
    times: dict[int, list[float]] = {}
    with scene(content, "--listen", "0"):
        lamps.recv(1000)
        start = time.perf_counter()
        while time.perf_counter() - start < 31:
            packet = lamps.recv(1000)
            if time.perf_counter() - start > 1:
                times.setdefault(
                    packet[14] if packet.startswith(b"Art-Net") else 0, []
                ).append(time.perf_counter())
    behind = [at - index * FRAME for index, at in enumerate(times.pop(0))]
    late = sum(it > min(behind) + FRAME for it in behind)
    rates = [(len(it) - 1) / (it[-1] - it[0]) for it in times.values()]
    gaps = [
        later - earlier
        for it in times.values()
        for earlier, later in itertools.pairwise(it)
    ]
    print(
        f"{len(rates)} universes at {min(rates):.2f} to {max(rates):.2f} Hz; gaps: {spread(gaps)}"
    )
    print(f"{late} of {len(behind)} frames were late")


def drum_loop(chance: random.Random) -> tuple[list[float], list[float]]:
    """Sixteen bars of synthetic drums with soft notes, loose timing and an echo, over a held chord."""

    def kick(t: float) -> float:
        return math.sin(math.tau * (50 * t + 2 * (1 - math.exp(-t * 40)))) * math.exp(
            -t * 9
        )

    def snare(t: float) -> float:
        return (
            chance.uniform(-0.6, 0.6) + 0.4 * math.sin(math.tau * 190 * t)
        ) * math.exp(-t * 22)

    def hat(t: float) -> float:
        return (
            chance.uniform(-0.3, 0.3)
            * math.sin(math.tau * 9000 * t)
            * math.exp(-t * 60)
        )

    patterns = [
        (kick, "x.....x...x..o.."),
        (snare, "....x..o.o..x..o"),
        (hat, "x.x.x.x.x.xox.x."),
    ]
    samples = [
        0.03 * sum(math.sin(math.tau * it * n / RATE) for it in (110, 165, 277))
        for n in range(RATE * 34)
    ]
    onsets = []
    for step in range(256):
        at = 1 + step * 0.125 + chance.uniform(-0.008, 0.008)
        hits = [
            (drum, 0.5 if row[step % 16] == "x" else 0.15)
            for drum, row in patterns
            if row[step % 16] != "."
        ]
        onsets += [at] if hits else []
        for drum, level in hits:
            for n in range(RATE // 2):
                samples[int(at * RATE) + n] += level * drum(n / RATE)
    for n in range(1400, len(samples)):
        samples[n] += 0.2 * samples[n - 1400]
    return samples, onsets


def onsets() -> None:
    """An onset counts at the time of the frame in which the scene hears it."""
    found, total, false = 0, 0, 0
    Path("scene.xml").write_text(
        "<scene><sound id='a' href='drums.wav' begin='0'/><audio_input sound='a'/></scene>"
    )
    # The detector's thresholds were chosen on the seed 1.
    for seed in range(2, 7):
        samples, written = drum_loop(random.Random(seed))
        with wave.open("drums.wav", "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(
                array.array("h", (int(max(-1, min(1, it)) * 32767) for it in samples))
            )
        trace = subprocess.check_output(
            [COMMAND, "simulate", "scene.xml", "--frames", "2010"], text=True
        )
        heard = [
            json.loads(line)["frame"] * FRAME
            for line in trace.splitlines()
            if "onset" in line
        ]
        found += sum(any(abs(it - at) <= 0.03 for it in heard) for at in written)
        total += len(written)
        false += sum(
            all(abs(it - at) > 0.03 for at in written) for it in heard if it > 0.5
        )
    print(
        f"{found} of {total} onsets are found within 30 ms, and {false} are heard that are not there"
    )


def followers() -> None:
    for bodies in [20, 100]:
        follow(bodies)


def follow(bodies: int) -> None:
    """From the leader's print in a frame until each of two followers' print, with bodies that keep falling."""
    content = f"""<ground/><repeat id='i' end='{bodies}'><node position='0 {{#i}} 0' physical='true'><box/>
        <on every='3'>me.position = [rand(0, 1), me.y + 20, 0];</on></node></repeat><on every='frame'>print(now);</on>"""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    printed: list[dict[str, float]] = [{}, {}, {}]

    def note(process: subprocess.Popen[str], times: dict[str, float]) -> None:
        with contextlib.suppress(ValueError):
            for line in process.stdout or []:
                times[line] = time.perf_counter()

    with contextlib.ExitStack() as stack:
        roles = [
            ["--lead", address, "--listen", "0"],
            ["--follow", address],
            ["--follow", address],
        ]
        for role, times in zip(roles, printed, strict=True):
            process = stack.enter_context(scene(content, *role))
            threading.Thread(target=note, args=[process, times], daemon=True).start()
            time.sleep(0.5)
        time.sleep(30)
        printed = [dict(it) for it in printed]
    lags = [
        at - printed[0][line]
        for it in printed[1:]
        for line, at in it.items()
        if line in printed[0]
    ]
    print(
        f"a follower behind, {bodies} bodies: {spread(lags)}; {sum(it > FRAME for it in lags)} were over a frame"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for row in [midi, dmx, onsets, followers]:
            if row.__name__ in (sys.argv[2:] or [row.__name__]):
                row()
