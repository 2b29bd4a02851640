"""Writes the skinned figure of scenes/graphics/walker.xml as a GLB file: python walker.py walker.glb"""

import json
import math
import struct
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Point = tuple[float, float, float]
# A height, the radii along x and z, and how much each joint pulls.
Ring = tuple[float, float, float, dict[str, float]]

SIDES = 14
# Each joint's parent, and its place in the model.
JOINTS: dict[str, tuple[str, Point]] = {
    "Hips": ("", (0, 0.95, 0)),
    "Chest": ("Hips", (0, 1.14, 0)),
    "Head": ("Chest", (0, 1.52, 0)),
}
for side, sign in (("Left", 1), ("Right", -1)):
    JOINTS[side + "Arm"] = ("Chest", (sign * 0.245, 1.42, 0))
    JOINTS[side + "Forearm"] = (side + "Arm", (sign * 0.245, 1.13, 0))
    JOINTS[side + "Thigh"] = ("Hips", (sign * 0.095, 0.9, 0))
    JOINTS[side + "Shin"] = (side + "Thigh", (sign * 0.095, 0.5, 0))
    JOINTS[side + "Foot"] = (side + "Shin", (sign * 0.095, 0.08, 0))
NUMBERS = {name: number for number, name in enumerate(JOINTS)}


class Buffer:
    """The binary data of a glTF file."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.views: list[dict[str, Any]] = []
        self.accessors: list[dict[str, Any]] = []

    def add(self, rows: Sequence[Sequence[float]], code: str = "f") -> int:
        """Stores rows of floats (f) or shorts (H), and returns their accessor."""
        # Rounding makes the file the same on every system.
        rows = [[round(number, 4) + 0 for number in row] for row in rows]
        packed = b"".join(struct.pack(f"<{len(row)}{code}", *row) for row in rows)
        self.views.append(
            {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)}
        )
        self.data += packed + bytes(-len(packed) % 4)
        self.accessors.append(
            {
                "bufferView": len(self.views) - 1,
                "componentType": 5126 if code == "f" else 5123,
                "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[len(rows[0])],
                "count": len(rows),
                "min": [min(column) for column in zip(*rows)],
                "max": [max(column) for column in zip(*rows)],
            }
        )
        return len(self.accessors) - 1


class Skin:
    """Upright tubes, bound to the joints."""

    def __init__(self) -> None:
        self.positions: list[Point] = []
        self.normals: list[Point] = []
        self.pulls: list[dict[str, float]] = []
        self.indices: list[int] = []

    def add_tube(self, x: float, z: float, rings: list[Ring]) -> None:
        """The rings go from the bottom up."""
        first = len(self.positions)
        for at, (y, wide, deep, pulls) in enumerate(rings):
            below, above = rings[max(at - 1, 0)], rings[min(at + 1, len(rings) - 1)]
            for step in range(SIDES):
                cos, sin = (
                    math.cos(math.tau * step / SIDES),
                    math.sin(math.tau * step / SIDES),
                )
                flare = (above[1] - below[1]) * cos * cos + (
                    above[2] - below[2]
                ) * sin * sin
                rise = above[0] - below[0]
                length = math.hypot(rise, flare)
                self.positions.append((x + wide * cos, y, z - deep * sin))
                self.normals.append(
                    (cos * rise / length, -flare / length, -sin * rise / length)
                )
                self.pulls.append(pulls)
                if at > 0:
                    a, b = (
                        first + at * SIDES + step,
                        first + at * SIDES + (step + 1) % SIDES,
                    )
                    self.indices += [a - SIDES, b - SIDES, b, a - SIDES, b, a]

    def primitive(self, buffer: Buffer, material: int) -> dict[str, Any]:
        attributes = {
            "POSITION": buffer.add(self.positions),
            "NORMAL": buffer.add(self.normals),
            "JOINTS_0": buffer.add(
                [[*(NUMBERS[name] for name in it), 0, 0, 0][:4] for it in self.pulls],
                "H",
            ),
            "WEIGHTS_0": buffer.add([[*it.values(), 0, 0, 0][:4] for it in self.pulls]),
        }
        return {
            "attributes": attributes,
            "indices": buffer.add([[it] for it in self.indices], "H"),
            "material": material,
        }


def egg(joint: str, y: float, radii: Point) -> list[Ring]:
    angles = [math.pi * step / 8 for step in range(9)]
    return [
        (
            y - radii[1] * math.cos(a),
            radii[0] * math.sin(a),
            radii[2] * math.sin(a),
            {joint: 1},
        )
        for a in angles
    ]


def limb(lower: str, upper: str, heights: Point, radii: Point) -> list[Ring]:
    """A tube with round ends that bends smoothly at its middle."""
    bottom, middle, top = heights
    rings = egg(lower, bottom, (radii[0],) * 3)[:5]
    for offset, share in (
        (-0.07, 0.0),
        (-0.035, 0.2),
        (0, 0.5),
        (0.035, 0.8),
        (0.07, 1.0),
    ):
        pulls = {
            name: pull
            for name, pull in ((lower, 1 - share), (upper, share))
            if pull > 0
        }
        rings.append(
            (middle + offset, radii[1] + offset / 20, radii[1] + offset / 20, pulls)
        )
    return rings + egg(upper, top, (radii[2],) * 3)[4:]


def body() -> tuple[Skin, Skin]:
    """The pale skin, and the dark eyes and shoes."""
    pale, dark = Skin(), Skin()
    waist: list[Ring] = [
        (1.05, 0.15, 0.1, {"Hips": 0.8, "Chest": 0.2}),
        (1.14, 0.135, 0.095, {"Hips": 0.5, "Chest": 0.5}),
        (1.25, 0.16, 0.11, {"Hips": 0.1, "Chest": 0.9}),
    ]
    pale.add_tube(
        0,
        0,
        egg("Hips", 0.94, (0.18, 0.1, 0.12))[:5]
        + waist
        + egg("Chest", 1.39, (0.2, 0.12, 0.125))[4:],
    )
    pale.add_tube(0, 0, egg("Head", 1.66, (0.125, 0.15, 0.13)))
    for side, sign in (("Left", 1), ("Right", -1)):
        pale.add_tube(
            sign * 0.245,
            0,
            limb(
                side + "Forearm", side + "Arm", (0.85, 1.13, 1.42), (0.048, 0.045, 0.06)
            ),
        )
        pale.add_tube(
            sign * 0.095,
            0,
            limb(
                side + "Shin", side + "Thigh", (0.12, 0.5, 0.88), (0.045, 0.062, 0.088)
            ),
        )
        dark.add_tube(
            sign * 0.095, 0.05, egg(side + "Foot", 0.048, (0.062, 0.048, 0.13))
        )
        dark.add_tube(sign * 0.048, 0.113, egg("Head", 1.685, (0.016, 0.024, 0.014)))
    return pale, dark


def walk(phase: float) -> dict[str, Point]:
    """Each joint's degrees about x, y and z, at a share of one stride."""
    turn = math.tau * phase
    angles: dict[str, Point] = {
        "Hips": (0, -6 * math.sin(turn), 0),
        "Chest": (4, 12 * math.sin(turn), 0),
    }
    for side, sign, step in (("Left", 1, turn), ("Right", -1, turn + math.pi)):
        thigh, knee = (
            -6 - 24 * math.sin(step),
            6 + 52 * max(0, math.cos(step + 0.45)) ** 2,
        )
        angles[side + "Thigh"] = (thigh, 0, 0)
        angles[side + "Shin"] = (knee, 0, 0)
        angles[side + "Foot"] = (-(thigh + knee) * 0.55, 0, 0)
        angles[side + "Arm"] = (24 * math.sin(step), 0, sign * 5)
        angles[side + "Forearm"] = (-26 + 14 * math.sin(step), 0, 0)
    return angles


def wave(phase: float) -> dict[str, Point]:
    lift = math.sin(math.pi / 2 * min(1, 5 * phase, 5 - 5 * phase)) ** 2
    swing = 25 * math.sin(3 * math.tau * phase)
    return {
        "RightArm": (0, 0, -115 * lift),
        "RightForearm": (0, 0, (swing - 45) * lift),
        "Head": (0, 0, -8 * lift),
    }


def quaternion(degrees: Point) -> list[float]:
    (sx, cx), (sy, cy), (sz, cz) = (
        (math.sin(half), math.cos(half))
        for half in (math.radians(d) / 2 for d in degrees)
    )
    return [
        sx * cy * cz - cx * sy * sz,
        cx * sy * cz + sx * cy * sz,
        cx * cy * sz - sx * sy * cz,
        cx * cy * cz + sx * sy * sz,
    ]


def animation(
    name: str, seconds: float, pose: Callable[[float], dict[str, Point]], buffer: Buffer
) -> dict[str, Any]:
    phases = [key / 32 for key in range(33)]
    tracks = [
        (joint, "rotation", [quaternion(pose(phase)[joint]) for phase in phases])
        for joint in pose(0)
    ]
    if pose is walk:
        # The hips sink as the legs spread.
        tracks.append(
            (
                "Hips",
                "translation",
                [[0, 0.95 - 0.06 * math.sin(math.tau * it) ** 2, 0] for it in phases],
            )
        )
    times = buffer.add([[phase * seconds] for phase in phases])
    return {
        "name": name,
        "samplers": [
            {"input": times, "output": buffer.add(values)} for _, _, values in tracks
        ],
        "channels": [
            {"sampler": number, "target": {"node": NUMBERS[joint], "path": path}}
            for number, (joint, path, _) in enumerate(tracks)
        ],
    }


def joint_node(name: str) -> dict[str, Any]:
    parent, place = JOINTS[name]
    origin = JOINTS[parent][1] if parent else (0, 0, 0)
    children = [NUMBERS[child] for child, (above, _) in JOINTS.items() if above == name]
    node = {
        "name": name,
        "translation": [round(a - b, 4) for a, b in zip(place, origin)],
        "children": children,
    }
    return {key: value for key, value in node.items() if value}


def glb() -> bytes:
    buffer = Buffer()
    unbind = [
        [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1]
        for _, (x, y, z) in JOINTS.values()
    ]
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(JOINTS)]}],
        "nodes": [*map(joint_node, JOINTS), {"name": "Body", "mesh": 0, "skin": 0}],
        "meshes": [
            {
                "primitives": [
                    skin.primitive(buffer, material)
                    for material, skin in enumerate(body())
                ]
            }
        ],
        "skins": [
            {
                "joints": list(NUMBERS.values()),
                "inverseBindMatrices": buffer.add(unbind),
            }
        ],
        "materials": [
            {
                "pbrMetallicRoughness": {
                    "baseColorFactor": [grey] * 3 + [1],
                    "metallicFactor": 0,
                    "roughnessFactor": 0.4,
                }
            }
            for grey in (0.9, 0.04)
        ],
        "animations": [
            animation("Walk", 1.2, walk, buffer),
            animation("Wave", 2, wave, buffer),
        ],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON")
        + text
        + struct.pack("<I4s", len(buffer.data), b"BIN")
        + buffer.data
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(glb())
