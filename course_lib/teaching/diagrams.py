"""Box-and-arrow diagrams, drawn by matplotlib so that they show wherever a notebook does."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from course_lib.plotting import BLACK, BLUE, GREY, new_axes


def draw_flow(
    boxes: Sequence[str] | Mapping[str, tuple[float, float]],
    arrows: Sequence[tuple[str, str]] | None = None,
    *,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Draw labelled boxes joined by arrows.

    A list of labels makes a chain from left to right. For other shapes, map each label to its
    (column, row), with row 0 at the top, and list the arrows. An arrow names a box by its label
    or by that label's first line. Boxes where the flow begins or ends are grey.
    """
    if not isinstance(boxes, Mapping):
        boxes = {label: (column, 0) for column, label in enumerate(boxes)}
    labels = list(boxes)
    full = {label.split("\n")[0]: label for label in labels} | {label: label for label in labels}
    pairs = pairwise(labels) if arrows is None else arrows
    links = [(full[start], full[end]) for start, end in pairs]
    inner = {start for start, _ in links} & {end for _, end in links}
    columns, rows = zip(*boxes.values(), strict=True)
    ax = ax or plt.subplots(figsize=(9, 1.6 + max(rows) - min(rows)))[1]
    ax = new_axes(ax, title=title)
    ax.set(xlim=(min(columns) - 0.5, max(columns) + 0.5), ylim=(max(rows) + 0.5, min(rows) - 0.5))
    ax.set_axis_off()
    drawn = {}
    for label, (x, y) in boxes.items():
        colour = BLUE if label in inner else GREY
        frame = {"boxstyle": "round,pad=0.5", "fc": to_rgba(colour, 0.15), "ec": colour}
        drawn[label] = ax.text(x, y, label, ha="center", va="center", fontsize=10, bbox=frame)
    for start, end in links:
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        style = {"arrowstyle": "-|>", "color": BLACK, **ends}
        ax.annotate("", boxes[end], boxes[start], arrowprops=style, zorder=4)
    return ax
