"""Lays out the mesh's tree from left to right. Of a large one it shows the top, trouble first."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from moteseal.station.state.nodes import STATES

WHOLE_ROWS = 64
"""A tree with no more leaves is shown whole."""

_ROWS, _CHILDREN, _DEPTH = 36, 8, 16
_LABEL = 16  # characters
_CHARACTER, _PADDING, _GAP, _ROW, _MARGIN = 7, 30, 26, 28, 4  # pixels


@dataclass(eq=False, slots=True)
class Box:
    """A gateway, a node, or the `rest` of what is below `name`."""

    sort: Literal["station", "gateway", "node", "rest"]
    name: str
    state: str
    parent: "Box | None" = None
    children: list["Box"] = field(default_factory=list)
    count: int = 0  # of the nodes that it stands for, which are itself and all below it
    silent: int = 0
    urgency: int = len(STATES)  # the place in STATES of the worst of them
    x: float = 0
    y: float = 0

    @property
    def label(self) -> str:
        if self.sort == "rest":
            return f"{self.count:,} more"
        half = _LABEL // 2
        is_long = len(self.name) > _LABEL
        return f"{self.name[: half - 1]}…{self.name[-half:]}" if is_long else self.name

    @property
    def width(self) -> int:
        return _PADDING + _CHARACTER * len(self.label)

    def add(self, other: "Box") -> None:
        self.count += other.count
        self.silent += other.silent
        self.urgency = min(self.urgency, other.urgency)


@dataclass(frozen=True)
class Drawing:
    boxes: list[Box]
    """Each before its children."""
    width: float
    height: float


def draw(
    nodes: Iterable[Any], gateways: Mapping[str, str], root: str | None = None
) -> Drawing | None:
    """A node is its name, state, address, parent's address and gateway. `gateways` has states.

    None if there is no such root, or nothing to show.
    """
    station, by_name = _grow(list(nodes), gateways)
    top = by_name.get(root) if root else station
    if top is station and [box.sort for box in station.children] == ["gateway"]:
        top = station.children[0]
    if top is None or not (top.children or root):
        return None
    top.parent, boxes = None, _walk(top)
    for box in reversed(boxes):
        if box.parent:
            box.parent.add(box)
    if sum(not box.children for box in boxes) > WHOLE_ROWS:
        _fold(top)
    return _place(top)


def _grow(nodes: list[Any], gateways: Mapping[str, str]) -> tuple[Box, dict[str, Box]]:
    """Nodes tell their parents at different times, so a parent may be unknown, or in a loop."""
    station, by_gateway = Box("station", "station", "active"), dict[str | None, Box]()
    by_gateway[None] = station
    boxes = [
        Box("node", name, state, count=1, silent=state == "silent", urgency=STATES.index(state))
        for name, state, *_ in nodes
    ]
    by_address = {node[2]: box for node, box in zip(nodes, boxes, strict=True) if node[2]}
    tops = {box: box for box in boxes}  # a union-find forest, which tells a loop
    for (*_, above, gateway), box in zip(nodes, boxes, strict=True):
        parent = by_address.get(above)
        if parent and (top := _top_of(parent, tops)) is not box:
            tops[box] = top
        elif (parent := by_gateway.get(gateway)) is None:
            parent = Box("gateway", gateway, gateways.get(gateway, "waiting"), station)
            station.children.append(by_gateway.setdefault(gateway, parent))
        box.parent = parent
        parent.children.append(box)
    return station, {box.name: box for box in boxes}


def _top_of(box: Box, tops: dict[Box, Box]) -> Box:
    while tops[box] is not box:
        tops[box] = tops[tops[box]]
        box = tops[box]
    return box


def _walk(top: Box) -> list[Box]:
    boxes, waiting = [], [top]
    while waiting:
        boxes.append(box := waiting.pop())
        waiting += reversed(box.children)
    return boxes


def _fold(top: Box) -> None:
    """Opens boxes, the nearest first, while there are rows left."""
    rows, waiting = 1, deque([(top, 0)])
    while waiting:
        box, depth = waiting.popleft()
        children = sorted(box.children, key=lambda child: child.urgency)
        most = _ROWS if box is top else _CHILDREN if depth < _DEPTH else 0
        room = min(_ROWS - rows + 1, most)
        count = len(children) if len(children) <= room else max(room - 1, 0)
        box.children, hidden = children[:count], children[count:]
        waiting += ((child, depth + 1) for child in box.children)
        if hidden:
            rest = Box("rest", box.name, STATES[hidden[0].urgency], box)
            for child in hidden:
                rest.add(child)
            box.children.append(rest)
        rows += max(len(box.children) - 1, 0)


def _place(top: Box) -> Drawing:
    boxes, depths, widths = _walk(top), {top: 0}, Counter[int]()
    for box in boxes:
        depths |= dict.fromkeys(box.children, depths[box] + 1)
        widths[depths[box]] = max(widths[depths[box]], box.width)
    leaves = [box for box in boxes if not box.children]
    for row, leaf in enumerate(leaves):
        leaf.y = _MARGIN + (row + 0.5) * _ROW
    for box in reversed(boxes):
        box.x = _MARGIN + sum(widths[depth] + _GAP for depth in range(depths[box]))
        if box.children:
            box.y = (box.children[0].y + box.children[-1].y) / 2
    width = max(box.x + box.width for box in boxes) + _MARGIN
    return Drawing(boxes, width, len(leaves) * _ROW + 2 * _MARGIN)
