"""Times the pendulum lab at several amplitudes, and plots that beside the exact law.

python sweep.py periods.png
"""

import math
import sys
from pathlib import Path

import choreograph
from matplotlib.figure import Figure

LAB = Path(__file__).parent.parent / "scenes" / "pieces" / "pendulum.xml"
LENGTH, GRAVITY = 2.0, 9.81


def swing(resting: choreograph.Scene, degrees: int) -> tuple[float, float]:
    """The amplitude and the period of the first whole swing, as the lab logs them."""
    lab = resting.copy()
    lab.set("angle", "value", degrees)
    lab.set("bob", "lifted", True)
    lab.step(180)
    lab.set("bob", "lifted", False)
    lab.step(480)
    row = next(event.value for event in lab.events() if event.kind == "log")
    amplitude, _gravity, period = map(float, row.split(","))
    return amplitude, period


def exact_period(degrees: float) -> float:
    """The small-angle period, divided by the arithmetic-geometric mean of 1 and the cosine of half the amplitude."""
    a, b = 1.0, math.cos(math.radians(degrees) / 2)
    for _ in range(8):
        a, b = (a + b) / 2, math.sqrt(a * b)
    return 2 * math.pi * math.sqrt(LENGTH / GRAVITY) / a


def main() -> None:
    resting = choreograph.Scene(LAB, set={"length": LENGTH})
    amplitudes, periods = zip(*(swing(resting, it) for it in range(10, 101, 10)))
    for degrees, period in zip(amplitudes, periods):
        print(
            f"{degrees:4.1f} degrees: {period:.3f} s, exactly {exact_period(degrees):.3f} s"
        )

    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(
        range(101),
        [exact_period(degrees) for degrees in range(101)],
        label="The exact law",
    )
    axes.plot(amplitudes, periods, "o", label="The scene")
    axes.set(xlabel="Amplitude (°)", ylabel="Period (s)")
    axes.legend()
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "periods.png")


if __name__ == "__main__":
    main()
