"""The chart of the speed cases."""

import json
from pathlib import Path

import matplotlib

matplotlib.use("agg")
from matplotlib import pyplot


def draw(target: Path) -> None:
    times = json.loads(Path("speed.json").read_text())
    names = sorted(times, key=lambda name: times[name][1] / times[name][0])
    figure, axes = pyplot.subplots(figsize=(8, 5.6), layout="constrained")
    for row, name in enumerate(names):
        ours, peer, stopped = times[name]
        axes.plot([ours, peer], [row, row], color="#c9d1da", zorder=1)
        axes.annotate(f"{'over ' * stopped}{peer / ours:.1f}x", (max(ours, peer) * 1.15, row), va="center", fontsize=8)
    for side, (label, color) in enumerate((("skybasket", "#2a6fb0"), ("SPMF's fastest (stopped at 60 s)", "#e08a2e"))):
        axes.scatter([times[name][side] for name in names], range(len(names)), color=color, label=label, zorder=2)
    axes.set(
        xscale="log",
        xlim=(0.4, 150),
        xlabel="Seconds, whole process (log scale)",
        yticks=range(len(names)),
        yticklabels=names,
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(target, dpi=110)
