"""Steps a choreograph scene from Python.

scene = choreograph.Scene("pendulum.xml", set={"length": 2})
scene.step(60)
print(scene.get("bob", "position"))
"""

from __future__ import annotations

import operator
import os
import threading
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, SupportsFloat, Union

from . import _native

__all__ = ["Error", "Event", "Picture", "Scene", "SceneWarning", "Value"]

Value = Union[bool, int, SupportsFloat, str, Iterable["Value"]]
"""What an attribute, a variable or an argument takes. A vector, a colour or a table is a list."""


class Error(Exception):
    """What is wrong, and how to mend it. `file` and `line` are `None` if the fault is in a call and not in a file."""

    def __init__(self, message: str, file: str | PathLike[str] | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file = None if file is None else Path(file)
        self.line = line


class SceneWarning(UserWarning):
    """Something in a scene is ignored, or one of its scripts has failed. The scene goes on."""


class Event(NamedTuple):
    """One thing that a frame caused, as a line of the trace has it."""

    frame: int
    kind: str
    """Such as `message`, `state`, `udp`, `console`, `sound`, `log` or `warning`."""
    subject: str
    """The node, host or log that it is about."""
    value: str


@dataclass(frozen=True)
class Picture:
    """Give it to `numpy.asarray`, which makes rows of pixels of it, or to `PIL.Image.fromarray`."""

    width: int
    height: int
    rgb: bytes = field(repr=False)
    """Three bytes for each pixel, top row first."""

    @property
    def __array_interface__(self) -> dict[str, Any]:
        # With strides given, Pillow asks `tobytes` for the pixels.
        shape, strides = (self.height, self.width, 3), (self.width * 3, 3, 1)
        return {"version": 3, "typestr": "|u1", "shape": shape, "strides": strides, "data": self.rgb}

    def tobytes(self) -> bytes:
        return self.rgb


def _as_written(value: Value) -> str:
    """A value as it would stand after `--set NAME=`."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        return " ".join(map(_as_written, value))
    return str(value).lower()


class Scene:
    """A running scene. It opens no window or socket, and writes no file. Use it on the thread that made it."""

    _drawing_process = 0

    def __init__(self, path: str | PathLike[str], seed: int = 0, set: Mapping[str, Value] | None = None) -> None:
        """Loads a scene, and runs its frame 0. `seed` and `set` are the command's `--seed` and `--set`."""
        if not 0 <= operator.index(seed) < 2**64:
            raise ValueError(f"a seed is a whole number from 0 to 2**64 - 1, and not {seed}")
        self._thread = threading.get_ident()
        self._own = _native.Scene(path, seed, [(name, _as_written(value)) for name, value in (set or {}).items()])
        self._warn(self._scene.warnings)

    @property
    def _scene(self) -> _native.Scene:
        if threading.get_ident() != self._thread:
            raise Error("a scene works only on the thread that made it; load another on this one")
        return self._own

    def step(self, frames: int = 1) -> None:
        """Runs frames of a sixtieth of a second each. It stops early if the scene exits."""
        if frames < 0:
            raise ValueError("a scene cannot step back; keep a `copy()` of it to go on from")
        self._warn(self._scene.step(frames))

    def send(self, message: str, *args: Value) -> None:
        """Sends a message, as if it had come over the network. It arrives in the next frame."""
        self._scene.send(message, args)

    def get(self, node: str, name: str) -> Any:
        """A node's attribute or variable: a bool, an int, a float, text, or a list of those."""
        return self._scene.get(node, name)

    def set(self, node: str, name: str, value: Value) -> None:
        """Sets a node's attribute or variable at once."""
        self._scene.set(node, name, value)

    def events(self) -> list[Event]:
        """What all the frames of the latest `step` caused, in order."""
        return [Event(*event) for event in self._scene.events]

    @property
    def frame(self) -> int:
        """The number of the latest frame."""
        return self._scene.frame

    @property
    def has_exited(self) -> bool:
        """Whether a script has asked to end the run."""
        return self._scene.has_exited

    def copy(self) -> Scene:
        """A scene that goes on from here by itself. Given the same calls, it does just what this one does."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _own=self._scene.copy())
        return twin

    def __copy__(self) -> Scene:
        return self.copy()

    def __deepcopy__(self, _: object) -> Scene:
        return self.copy()

    def picture(self) -> Picture:
        """Draws the scene as it is now, with no display."""
        Scene._drawing_process = Scene._drawing_process or os.getpid()
        if Scene._drawing_process != os.getpid():
            # The driver's threads do not outlive a fork, and it would wait for them for ever.
            raise Error('this process is a fork of one that has drawn; use `multiprocessing.get_context("spawn")`')
        return Picture(*self._scene.picture())

    @staticmethod
    def _warn(texts: list[str]) -> None:
        for text in texts:
            warnings.warn(text, SceneWarning, stacklevel=3)
