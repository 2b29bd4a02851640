"""The smoke benchmark's plume in Taichi, on the CPU. Prints one line of JSON.

The method and the stopping rule are choreograph's: a staggered grid, clamped
MacCormack advection, vorticity confinement, and conjugate gradients with a multigrid
preconditioner. The job gives `resolution`, `threads` and `steps`.
"""

# Taichi's decorators carry no types, and it refuses a kernel marked `-> None`.
# mypy: allow-untyped-decorators, allow-untyped-defs, allow-incomplete-defs
# mypy: disable-error-code="import-not-found,import-untyped"

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "False"
os.environ["TI_SKIP_VERSION_CHECK"] = "ON"

import taichi as ti

JOB = json.loads(Path(sys.argv[1]).read_text())
CELLS, THREADS = JOB["resolution"], JOB["threads"]
SIDE, DT, GRAVITY = 4.0, 1 / 60, 9.81
SOURCE_HEIGHT, SOURCE_RADIUS = -1.4, 0.4
WARM_UP_STEPS = TIMED_STEPS = JOB["steps"]
BUOYANCY, SWIRL, FADE, COOLING, DAMPING = 0.35, 1.2, 0.15, 0.3, 0.1
SWAY, FEED, DENSEST, TRACE, REACH = 0.3, 5.0, 4.0, 1e-4, 6.0
# The share of its volume that a cell may gain or lose in a step.
TOLERANCE = 1e-3
SMOOTHING = (0.5695, 1.732)
LOSSES = (FADE, COOLING)
CELL = SIDE / CELLS

Field: Any = ti.template()
Constant: Any = ti.template()
Real: Any = ti.f32
Cell: Any = ti.math.ivec3
Place: Any = ti.math.vec3

# Taichi announces itself on the standard output, which is kept for the result.
RESULTS = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
ti.init(arch=ti.cpu, cpu_max_num_threads=THREADS, offline_cache=False)


def new_field(cells: int = CELLS) -> Any:
    """Cells count from 1, inside ghosts. A face shares the index of the cell above."""
    return ti.field(ti.f32, (cells + 3,) * 3)


def new_faces() -> list[Any]:
    return [new_field() for _ in range(3)]


AXES = [ti.Vector([int(axis == side) for side in range(3)]) for axis in range(3)]
# Speeds are in cells a second.
velocity, carried, centred, rough_velocity, least_velocity, most_velocity = (
    new_faces() for _ in range(6)
)
contents, rough_contents, least_contents, most_contents = (
    [new_field(), new_field()] for _ in range(4)
)
smoke, heat = contents
curl, swirl = (ti.Vector.field(3, ti.f32, (CELLS + 3,) * 3) for _ in range(2))
strength, pressure, direction, product = (new_field() for _ in range(4))
SIZES = [CELLS]
while SIZES[-1] > 2:
    SIZES.append((SIZES[-1] + 1) // 2)
demands, solutions, scratches = ([new_field(size) for size in SIZES] for _ in range(3))
residual, estimate = demands[0], solutions[0]
agreement, last_agreement, curvature = (ti.field(ti.f32, ()) for _ in range(3))


@ti.func
def blend(field: Field, place: Place) -> Any:
    """The value at a place, and the least and most of its eight corners."""
    first = ti.cast(place, ti.i32)
    part = place - first
    value, least, most = 0.0, 1e30, -1e30
    for x, y, z in ti.static(ti.ndrange(2, 2, 2)):
        corner = field[first + ti.Vector([x, y, z])]
        value += (
            corner
            * (part.x if ti.static(x) else 1 - part.x)
            * (part.y if ti.static(y) else 1 - part.y)
            * (part.z if ti.static(z) else 1 - part.z)
        )
        least, most = ti.min(least, corner), ti.max(most, corner)
    return value, least, most


@ti.func
def travel(cell: Cell, face_axis: Constant) -> Any:
    """How far a face across `face_axis` has come in this step; 3 is the cell."""
    way = ti.Vector([0.0, 0.0, 0.0])
    for axis in ti.static(range(3)):
        speeds = ti.static(velocity[axis])
        if ti.static(axis == face_axis):
            way[axis] = speeds[cell]
        elif ti.static(face_axis == 3):
            way[axis] = 0.5 * (speeds[cell] + speeds[cell + AXES[axis]])
        else:
            behind = cell - AXES[face_axis]
            way[axis] = 0.25 * (
                speeds[cell]
                + speeds[cell + AXES[axis]]
                + speeds[behind]
                + speeds[behind + AXES[axis]]
            )
    return ti.math.clamp(way * DT, -REACH, REACH)


@ti.func
def upstream(cell: Cell, face_axis: Constant) -> Any:
    return ti.math.clamp(cell - travel(cell, face_axis), 0.001, CELLS + 0.999)


@ti.func
def downstream(cell: Cell, face_axis: Constant) -> Any:
    return ti.math.clamp(cell + travel(cell, face_axis), 1.0, CELLS)


@ti.func
def pressure_push(cell: Cell, axis: Constant) -> Any:
    """The pressure is zero on the sides of the box, half a cell from a centre."""
    weight = ti.select((cell[axis] == 1) | (cell[axis] == CELLS + 1), 2.0, 1.0)
    return weight * (pressure[cell - AXES[axis]] - pressure[cell])


@ti.kernel
def carry_velocity():
    """Half of the last pressure acts before the air moves."""
    for x, y in ti.ndrange((1, CELLS + 2), (1, CELLS + 2)):
        for z in range(1, CELLS + 2):
            cell = ti.Vector([x, y, z])
            for axis in ti.static(range(3)):
                push = 0.5 * pressure_push(cell, axis)
                carried[axis][cell] = velocity[axis][cell] + push
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            for axis in ti.static(range(3)):
                value, least, most = blend(carried[axis], upstream(cell, axis))
                rough_velocity[axis][cell] = value
                least_velocity[axis][cell], most_velocity[axis][cell] = least, most
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            for axis in ti.static(range(3)):
                returned, _, _ = blend(rough_velocity[axis], downstream(cell, axis))
                error = carried[axis][cell] - returned
                carried[axis][cell] = ti.math.clamp(
                    rough_velocity[axis][cell] + 0.5 * error,
                    least_velocity[axis][cell],
                    most_velocity[axis][cell],
                ) - 0.5 * pressure_push(cell, axis)


@ti.func
def shear(cell: Cell, of: Constant, along: Constant) -> Any:
    return 0.5 * (centred[of][cell + AXES[along]] - centred[of][cell - AXES[along]])


@ti.kernel
def accelerate():
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            for axis in ti.static(range(3)):
                total = 0.0
                for turn, side, face in ti.static(ti.ndrange((1, 3), 2, 2)):
                    beside = cell + (2 * side - 1) * AXES[(axis + turn) % 3]
                    total += carried[axis][beside + face * AXES[axis]]
                centred[axis][cell] = 0.125 * total
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            spin = ti.Vector(
                [
                    shear(cell, 2, 1) - shear(cell, 1, 2),
                    shear(cell, 0, 2) - shear(cell, 2, 0),
                    shear(cell, 1, 0) - shear(cell, 0, 1),
                ]
            )
            curl[cell], strength[cell] = spin, spin.norm()
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            slope = ti.Vector(
                [strength[cell + axis] - strength[cell - axis] for axis in AXES]
            )
            presence = ti.min(10 * (smoke[cell] + heat[cell]), 1.0)
            swirl[cell] = presence * slope.normalized(1e-3).cross(curl[cell])
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            for axis in ti.static(range(3)):
                below = cell - AXES[axis]
                gain = SWIRL * (swirl[cell][axis] + swirl[below][axis])
                if ti.static(axis == 1):
                    gain += BUOYANCY * GRAVITY / CELL * (heat[cell] + heat[below])
                kept = carried[axis][cell] * ti.exp(-DAMPING * DT)
                velocity[axis][cell] = kept + 0.5 * DT * gain
    # Air leaves as it was going, and enters at rest.
    for first, second in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for axis in ti.static(range(3)):
            speeds = ti.static(velocity[axis])
            step = AXES[axis]
            face = step + first * AXES[(axis + 1) % 3] + second * AXES[(axis + 2) % 3]
            speeds[face] = ti.min(speeds[face + step], 0.0)
            face += CELLS * step
            speeds[face] = ti.max(speeds[face - step], 0.0)


@ti.kernel
def feed(age: Real):
    centre = ti.Vector([0.0, SOURCE_HEIGHT, 0.0]) / CELL + (CELLS + 1) / 2
    radius = SOURCE_RADIUS / CELL
    first, width = ti.cast(centre - radius, ti.i32), ti.cast(2 * radius + 3, ti.i32)
    for offset in ti.grouped(ti.ndrange(width, width, width)):
        cell = first + offset
        cover = ti.math.clamp(0.5 + radius - (cell - centre).norm(), 0.0, 1.0)
        phases = 2.5 * (cell - centre) / radius + age * ti.Vector([7.3, 5.9, 9.1])
        added = FEED * DT * cover * (1 + 0.3 * ti.sin(phases).sum())
        smoke[cell] = ti.min(smoke[cell] + added, DENSEST)
        heat[cell] = heat[cell] + (1 - heat[cell]) * added
        draught = SWAY * BUOYANCY * GRAVITY * DT / CELL * cover
        velocity[0][cell] = velocity[0][cell] + draught * ti.sin(5.3 * age)
        velocity[2][cell] = velocity[2][cell] + draught * ti.sin(4.1 * age)


@ti.func
def diagonal(cell: Cell, size: Constant) -> Any:
    return 6.0 + ti.select((cell == 1) | (cell == size), 1.0, 0.0).sum()


@ti.func
def laplacian(field: Field, cell: Cell, size: Constant) -> Any:
    total = diagonal(cell, size) * field[cell]
    for axis in ti.static(AXES):
        total -= field[cell - axis] + field[cell + axis]
    return total


@ti.func
def divergence(cell: Cell) -> Any:
    total = 0.0
    for axis in ti.static(range(3)):
        total += velocity[axis][cell + AXES[axis]] - velocity[axis][cell]
    return total


@ti.func
def smooth(level: Constant, old: Field, new: Field, weight: Constant):
    size = ti.static(SIZES[level])
    for x, y in ti.ndrange((1, size + 1), (1, size + 1)):
        for z in range(1, size + 1):
            cell = ti.Vector([x, y, z])
            error = demands[level][cell] - laplacian(old, cell, size)
            new[cell] = old[cell] + weight * error / diagonal(cell, size)


@ti.func
def descend(level: Constant):
    size, demand = ti.static(SIZES[level], demands[level])
    solution, scratch = ti.static(solutions[level], scratches[level])
    for x, y in ti.ndrange((1, size + 1), (1, size + 1)):
        for z in range(1, size + 1):
            cell = ti.Vector([x, y, z])
            scratch[cell] = SMOOTHING[0] * demand[cell] / diagonal(cell, size)
    smooth(level, scratch, solution, SMOOTHING[1])
    if ti.static(level + 1 < len(SIZES)):
        for x, y in ti.ndrange((1, size + 1), (1, size + 1)):
            for z in range(1, size + 1):
                cell = ti.Vector([x, y, z])
                scratch[cell] = demand[cell] - laplacian(solution, cell, size)
        for x, y in ti.ndrange((1, SIZES[level + 1] + 1), (1, SIZES[level + 1] + 1)):
            for z in range(1, SIZES[level + 1] + 1):
                total = 0.0
                for i, j, k in ti.static(ti.ndrange(2, 2, 2)):
                    total += scratch[2 * x - i, 2 * y - j, 2 * z - k]
                demands[level + 1][x, y, z] = 0.5 * total


@ti.func
def ascend(level: Constant):
    size = ti.static(SIZES[level])
    solution, scratch = ti.static(solutions[level], scratches[level])
    if ti.static(level + 1 < len(SIZES)):
        for x, y in ti.ndrange((1, size + 1), (1, size + 1)):
            for z in range(1, size + 1):
                cell = ti.Vector([x, y, z])
                solution[cell] = solution[cell] + solutions[level + 1][(cell + 1) >> 1]
    smooth(level, solution, scratch, SMOOTHING[1])
    smooth(level, scratch, solution, SMOOTHING[0])


@ti.kernel
def find_residual() -> Real:
    largest = 0.0
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        in_row = 0.0
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            left = -divergence(cell) - laplacian(pressure, cell, CELLS)
            residual[cell], in_row = left, ti.max(in_row, ti.abs(left))
        ti.atomic_max(largest, in_row)
    agreement[None] = 1e30
    return largest * DT


@ti.kernel
def improve_pressure() -> Real:
    """One iteration of conjugate gradients, in one launch."""
    for level in ti.static(range(len(SIZES))):
        descend(level)
    for level in ti.static(range(len(SIZES) - 1, -1, -1)):
        ascend(level)
    last_agreement[None], agreement[None], curvature[None] = agreement[None], 0.0, 0.0
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        in_row = 0.0
        for z in range(1, CELLS + 1):
            in_row += residual[x, y, z] * estimate[x, y, z]
        agreement[None] += in_row
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        kept = agreement[None] / last_agreement[None]
        for z in range(1, CELLS + 1):
            direction[x, y, z] = estimate[x, y, z] + kept * direction[x, y, z]
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        in_row = 0.0
        for z in range(1, CELLS + 1):
            value = laplacian(direction, ti.Vector([x, y, z]), CELLS)
            product[x, y, z] = value
            in_row += value * direction[x, y, z]
        curvature[None] += in_row
    largest = 0.0
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        stride, in_row = agreement[None] / curvature[None], 0.0
        for z in range(1, CELLS + 1):
            pressure[x, y, z] = pressure[x, y, z] + stride * direction[x, y, z]
            left = residual[x, y, z] - stride * product[x, y, z]
            residual[x, y, z], in_row = left, ti.max(in_row, ti.abs(left))
        ti.atomic_max(largest, in_row)
    return largest * DT


@ti.kernel
def apply_pressure() -> Real:
    """Returns the divergence that is left."""
    for x, y in ti.ndrange((1, CELLS + 2), (1, CELLS + 2)):
        for z in range(1, CELLS + 2):
            cell = ti.Vector([x, y, z])
            for axis in ti.static(range(3)):
                velocity[axis][cell] = velocity[axis][cell] + pressure_push(cell, axis)
    largest = 0.0
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        in_row = 0.0
        for z in range(1, CELLS + 1):
            in_row = ti.max(in_row, ti.abs(divergence(ti.Vector([x, y, z]))))
        ti.atomic_max(largest, in_row)
    return largest * DT


@ti.kernel
def carry_contents():
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            source = upstream(cell, 3)
            for kind in ti.static(range(2)):
                value, least, most = blend(contents[kind], source)
                rough_contents[kind][cell] = value
                least_contents[kind][cell], most_contents[kind][cell] = least, most
    for x, y in ti.ndrange((1, CELLS + 1), (1, CELLS + 1)):
        for z in range(1, CELLS + 1):
            cell = ti.Vector([x, y, z])
            target = downstream(cell, 3)
            for kind in ti.static(range(2)):
                returned, _, _ = blend(rough_contents[kind], target)
                error = contents[kind][cell] - returned
                left = ti.exp(-LOSSES[kind] * DT) * ti.math.clamp(
                    rough_contents[kind][cell] + 0.5 * error,
                    least_contents[kind][cell],
                    most_contents[kind][cell],
                )
                contents[kind][cell] = ti.select(left > TRACE, left, 0.0)


def step(number: int) -> float:
    carry_velocity()
    accelerate()
    feed(number * DT)
    error, tolerance = find_residual(), 0.01 * TOLERANCE
    while error > tolerance:
        error, tolerance = improve_pressure(), TOLERANCE
    left: float = apply_pressure()
    carry_contents()
    return left


def main() -> None:
    for number in range(WARM_UP_STEPS):
        step(number)
    ti.sync()
    start = time.perf_counter()
    worst = max(step(WARM_UP_STEPS + number) for number in range(TIMED_STEPS))
    ti.sync()
    seconds = time.perf_counter() - start
    density = smoke.to_numpy().astype(float)
    places = [(index - (CELLS + 1) / 2) * CELL for index in range(CELLS + 3)]
    profiles = [density.sum(axis=others) for others in [(1, 2), (0, 2), (0, 1)]]
    result = {
        "peer": "Taichi " + ".".join(map(str, ti.__version__)),
        "ms": [1000 * seconds / TIMED_STEPS],
        "divergence": worst,
        "amount": density.sum() * CELL**3,
        "centre": [profile @ places / density.sum() for profile in profiles],
    }
    print(json.dumps(result), file=RESULTS, flush=True)


if __name__ == "__main__":
    main()
