"""Strikes the bell in bell.xml, and gives it a new colour each time that it rings.

Needs `pip install python-osc`. Start the scene first; Ctrl-C ends this.
"""

import argparse
import colorsys
import contextlib

from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer
from pythonosc.udp_client import SimpleUDPClient


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene-port", type=int, default=9000)
    parser.add_argument("--port", type=int, default=9001, help="where the scene sends")
    options = parser.parse_args()
    scene = SimpleUDPClient("127.0.0.1", options.scene_port)

    def on_rang(_address: str, rings: int, strength: float) -> None:
        print(f"rang {rings} at {strength}", flush=True)
        color = colorsys.hsv_to_rgb(rings / 7 % 1, 0.7, 1.0)
        scene.send_message("/node/bell/color", list(color))
        scene.send_message("/node/bell/state", "python")

    dispatcher = Dispatcher()
    dispatcher.map("/bell/rang", on_rang)
    with BlockingOSCUDPServer(("127.0.0.1", options.port), dispatcher) as server:
        scene.send_message("/bell/strike", 0.75)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()


if __name__ == "__main__":
    main()
