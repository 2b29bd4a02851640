"""The closest box on each ray, by Embree, in one batch on one thread."""

import itertools
import json
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

CORNERS = list(itertools.product((-0.5, 0.5), repeat=3))
SIDES = [
    (0, 1, 3, 2),
    (4, 6, 7, 5),
    (0, 4, 5, 1),
    (2, 3, 7, 6),
    (0, 2, 6, 4),
    (1, 5, 7, 3),
]
TRIANGLES = [half for a, b, c, d in SIDES for half in ((a, b, c), (a, c, d))]


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    places = np.array(job["places"])
    vertices = places[:, None] + np.array(CORNERS)
    indices = np.arange(len(places))[:, None, None] * len(CORNERS) + np.array(TRIANGLES)
    scene = EmbreeScene()
    TriangleMesh(
        scene,
        vertices.reshape(-1, 3).astype(np.float32),
        indices.reshape(-1, 3).astype(np.int32),
    )
    directions = np.array(job["directions"], np.float32)
    origins = np.tile(np.array(job["eye"], np.float32), (len(directions), 1))
    # The first query builds the tree.
    hits = scene.run(origins, directions).tolist()
    times = []
    for _ in range(job["runs"]):
        start = time.perf_counter()
        scene.run(origins, directions)
        times.append(1000 * (time.perf_counter() - start) / len(directions))
    picks = [hit // len(TRIANGLES) if hit >= 0 else None for hit in hits]
    peer = f"embreex {version('embreex')}"
    print(json.dumps({"peer": peer, "ms": times, "picks": picks}))


if __name__ == "__main__":
    main()
