"""Draws valley.svg. It needs the `figures` extra: python testcases/adam_steps/figures/valley.py"""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

HERE = Path(__file__).resolve().parent
adam_steps = runpy.run_path(str(HERE.parents[2] / "solutions/adam_steps/reference.py"))["adam_steps"]

CURVATURE = np.array([1.0, 100.0])  # the loss is half of x² + 100 y²
START, STEPS = [-4.0, 0.8], 40


def adam_path(rate: float) -> np.ndarray:
    """The reference takes all its gradients at once, so each step replays the run so far."""
    path, gradients = [START], []
    for _ in range(STEPS):
        gradients.append((CURVATURE * path[-1]).tolist())
        path.append(adam_steps(gradients, START, rate, 0.9, 0.999, 1e-8))
    return np.array(path)


def descent_path(rate: float) -> np.ndarray:
    path = [np.array(START)]
    for _ in range(STEPS):
        path.append(path[-1] - rate * CURVATURE * path[-1])
    return np.array(path)


def main() -> None:
    plt.rcParams["svg.hashsalt"] = "valley"  # the same file every time
    figure, panels = plt.subplots(1, 2, figsize=(9, 3), sharey=True, layout="constrained")
    x, y = np.meshgrid(np.linspace(-4.4, 1, 60), np.linspace(-1, 1, 60))
    loss = (CURVATURE[0] * x * x + CURVATURE[1] * y * y) / 2
    runs = [
        ("Gradient descent, rate 0.019 (0.02 would not settle)", descent_path(0.019), "#c2571a"),
        ("Adam, rate 0.13", adam_path(0.13), "#1a66c2"),
    ]
    for panel, (title, path, colour) in zip(panels, runs, strict=True):
        panel.contour(x, y, loss, [0.2, 1, 3, 7, 15, 30], colors="#cccccc", linewidths=0.8)
        panel.plot(*path.T, ".-", color=colour, linewidth=1, markersize=4)
        panel.plot(0, 0, "k*", markersize=10)
        panel.set_title(title, fontsize=10)
        panel.set_xlabel("first weight")
    panels[0].set_ylabel("second weight")
    figure.suptitle(f"{STEPS} steps down a narrow valley, whose lowest point is the star", fontsize=11)
    figure.savefig(HERE / "valley.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
