"""Loads a model of boxes in MuJoCo, or steps one."""

import json
import sys
import time
from pathlib import Path

import mujoco


def load(path: str) -> dict[str, object]:
    start = time.perf_counter()
    model = mujoco.MjModel.from_xml_path(path)
    milliseconds = 1000 * (time.perf_counter() - start)
    # Body 0 is the world.
    return {"ms": [milliseconds], "bodies": model.nbody - 1}


def step(path: str, frames: int, height_frame: int) -> dict[str, object]:
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data)
    start = time.perf_counter()
    mujoco.mj_step(model, data, nstep=height_frame)
    # Body 0 is the world.
    height = data.xpos[1:, 1].mean()
    mujoco.mj_step(model, data, nstep=frames - height_frame)
    milliseconds = 1000 * (time.perf_counter() - start) / frames
    if any(warning.number for warning in data.warning):
        sys.exit("MuJoCo dropped contacts or became unstable")
    return {"ms": [milliseconds], "height": height}


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    if job["work"] == "load":
        answer = load(job["model"])
    else:
        answer = step(job["model"], job["frames"], job["height_frame"])
    print(json.dumps({"peer": f"MuJoCo {mujoco.__version__}", **answer}))


if __name__ == "__main__":
    main()
