"""Where a schema's tables and arrows stand in its drawing, which web/schema.html turns into SVG.

The layout is Sugiyama's. Tables stand in layers, each to the left of those that it refers to. An arrow that skips a
layer has a gap of its own there, so that it crosses no table, and the arrows to one table share their gaps.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import networkx as nx
from rich.cells import cell_len, set_cell_size

from gleaner.report.layout import printable
from gleaner.support.wording import counted
from gleaner.tables.schema import Column, Reference, Schema, Table

# In pixels. page.css sets the font.
LINE = 17
_CHARACTER = 7.3
_PADDING = 8
_BETWEEN_LAYERS = 64
_BETWEEN_BOXES = 14
_LOOP = 24  # how far the arrow from a table to itself stands out
_LEAST_LAYER_HEIGHT = 720  # a layer that is taller than this, and than its share, passes tables on to the next

_LAYERS_ON_A_PAGE = 4
_LONGEST_NAME = 24  # characters
_MOST_COLUMNS = 12  # per table, unless more are keys or references
_MOST_COLUMNS_OF_MANY, _MANY_TABLES = 6, 12
_SWEEPS = 4


class Line(NamedTuple):
    name: str
    kind: str
    style: str  # "key", "label", "ignored", "more" or ""
    full_text: str


@dataclass(eq=False)
class Box:
    """A table or, without a title, a gap for arrows."""

    table: str = ""
    title: str = ""
    style: str = ""
    lines: list[Line] = field(default_factory=list)
    places: dict[str, int] = field(default_factory=dict)  # the line of each column that has one
    layer: int = 0
    x: float = 0
    y: float = 0
    width: float = 0

    @property
    def height(self) -> float:
        return LINE * (len(self.lines) + 1) + _PADDING if self.title else 0

    @property
    def middle(self) -> float:
        return self.y + self.height / 2

    def y_of(self, column: str) -> float:
        """The middle of a column's line, or of the title."""
        if column not in self.places:
            return self.y + LINE / 2
        return self.y + LINE * (self.places[column] + 1.5) + _PADDING / 2


class Arrow(NamedTuple):
    path: str  # as SVG has it
    start: str  # the tables at its ends
    end: str
    partly: bool
    text: str


class Drawing(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


def drawing_of(schema: Schema) -> Drawing:
    boxes = {table.name: _box(table, schema) for table in schema.tables}
    references = [(table.name, reference) for table in schema.tables for reference in table.references]
    _choose_layers(boxes, references)
    gaps: dict[tuple[str, int], Box] = {}
    chains = [_chain(boxes[name], boxes[reference.table], gaps) for name, reference in references]
    everything = [*boxes.values(), *gaps.values()]
    layers = [[box for box in everything if box.layer == n] for n in range(max(box.layer for box in everything) + 1)]
    _arrange(layers, chains)
    arrows = [_arrow(chain, reference) for chain, (_, reference) in zip(chains, references, strict=True)]
    width = max(box.x + box.width for box in everything) + _LOOP
    height = max(box.y + box.height for box in everything) + _PADDING
    return Drawing(width, height, list(boxes.values()), arrows)


def _box(table: Table, schema: Schema) -> Box:
    if table.ignored:
        return Box(table.name, _short(table.name), "ignored", [Line("ignored", "", "more", "")])
    is_target = table.name == schema.target.table
    shown, others = _columns_to_show(table, schema)
    lines = [_line(column, table) for column in shown]
    for kind, count in Counter(column.kind for column in others).most_common():
        lines.append(Line(f"{count:,} more", kind, "more", f"{counted(count, 'more column')} of this kind"))
    places = {column.name: place for place, column in enumerate(shown)}
    return Box(table.name, _short(table.name), "target" if is_target else "", lines, places)


def _columns_to_show(table: Table, schema: Schema) -> tuple[list[Column], list[Column]]:
    """Those that get a line each, and those that are only counted."""
    needed = {*table.key, *(column.name for column in table.columns if column.kind == "label")}
    needed.update(name for reference in table.references for name in reference.columns)
    needed.update(name for other in schema.tables for r in other.references if r.table == table.name for name in r.to)
    most = _MOST_COLUMNS_OF_MANY if len(schema.tables) > _MANY_TABLES else _MOST_COLUMNS
    others = [column for column in table.columns if column.name not in needed][max(most - len(needed), 0) :]
    if len(others) <= len({column.kind for column in others}) + 1:  # counting them would save next to no room
        others = []
    left_out = {column.name for column in others}
    return [column for column in table.columns if column.name not in left_out], others


def _line(column: Column, table: Table) -> Line:
    kind: str = column.kind
    style = kind if kind in ("label", "ignored") else ""
    if column.name in table.key:
        kind, style = "key" if kind == "identifier" else f"key, {kind}", "key"
    return Line(_short(column.header), kind, style, column.header)


def _short(name: str) -> str:
    name = printable(name)
    return name if cell_len(name) <= _LONGEST_NAME else set_cell_size(name, _LONGEST_NAME - 1) + "…"


def _choose_layers(boxes: dict[str, Box], references: list[tuple[str, Reference]]) -> None:
    """Layers are counted from the right. A reference that would close a cycle points to the left."""
    graph = nx.DiGraph()
    graph.add_nodes_from(boxes)
    for name, reference in references:
        if not nx.has_path(graph, name, reference.table):
            graph.add_edge(reference.table, name)
    tallest = max(_LEAST_LAYER_HEIGHT, sum(box.height for box in boxes.values()) / (_LAYERS_ON_A_PAGE - 1))
    heights: dict[int, float] = {}
    for name in nx.topological_sort(graph):
        box = boxes[name]
        box.layer = max((boxes[parent].layer + 1 for parent in graph.predecessors(name)), default=0)
        while box.layer in heights and heights[box.layer] + box.height > tallest:
            box.layer += 1
        heights[box.layer] = heights.get(box.layer, 0) + box.height


def _chain(start: Box, end: Box, gaps: dict[tuple[str, int], Box]) -> list[Box]:
    """The tables at the ends of an arrow, with its gaps between them."""
    step = 1 if end.layer > start.layer else -1
    between = range(start.layer + step, end.layer, step)
    return [start, *(gaps.setdefault((end.table, layer), Box(layer=layer)) for layer in between), end]


def _arrange(layers: list[list[Box]], chains: list[list[Box]]) -> None:
    """Each layer is sorted by the mean height of its boxes' neighbours, which uncrosses most arrows."""
    neighbours: dict[Box, list[Box]] = {}
    for one, other in (pair for chain in chains for pair in pairwise(chain)):
        neighbours.setdefault(one, []).append(other)
        neighbours.setdefault(other, []).append(one)
    height = max(_height(layer) for layer in layers)
    for layer in layers:
        _stack(layer, height)
    for layer in [*layers, *reversed(layers)] * _SWEEPS:
        layer.sort(key=lambda box: fmean(other.middle for other in neighbours.get(box, [box])))
        _stack(layer, height)
    x = 2.0
    for layer in reversed(layers):
        width = max(map(_least_width, layer))
        for box in layer:
            box.x, box.width = x, width
        x += width + _BETWEEN_LAYERS


def _height(layer: list[Box]) -> float:
    return sum(box.height + _BETWEEN_BOXES for box in layer)


def _stack(layer: list[Box], height: float) -> None:
    """Spread a layer evenly over the drawing's height."""
    spare = (height - _height(layer)) / len(layer)
    y = (spare + _BETWEEN_BOXES) / 2
    for box in layer:
        box.y = round(y)
        y += box.height + _BETWEEN_BOXES + spare


def _least_width(box: Box) -> int:
    characters = max([cell_len(box.title), *(cell_len(line.name) + 1 + len(line.kind) for line in box.lines)])
    return round(_CHARACTER * characters) + 2 * _PADDING


def _arrow(chain: list[Box], reference: Reference) -> Arrow:
    start, *gaps, end = chain
    first_y, last_y = start.y_of(reference.columns[0]), end.y_of(reference.to[0])
    if start.layer == end.layer:
        x = start.x + start.width
        path = f"M{x},{first_y} C{x + _LOOP},{first_y} {x + _LOOP},{last_y} {x},{last_y}"
    else:
        order = 1 if start.x < end.x else -1
        sides = {box: (box.x, box.x + box.width)[::order] for box in chain}  # where it enters, and where it leaves
        points = [(sides[start][1], first_y), *((x, gap.y) for gap in gaps for x in sides[gap])]
        points.append((sides[end][0], last_y))
        path = f"M{points[0][0]},{first_y}"
        for (x1, y1), (x2, y2) in pairwise(points):
            path += f" C{(x1 + x2) / 2},{y1} {(x1 + x2) / 2},{y2} {x2},{y2}"
    verb = "refers in some rows to" if reference.partly else "refers to"
    text = f"{start.table} ({', '.join(reference.columns)}) {verb} {end.table} ({', '.join(reference.to)})"
    return Arrow(path, start.table, end.table, reference.partly, text)
