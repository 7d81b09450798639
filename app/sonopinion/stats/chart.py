"""A line chart as an SVG element.

It is written out directly because a plotting library's SVG carries styles, which the service's
content security policy blocks, and fixed text colours, which suit only one background.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike

# Okabe and Ito's colours that show on both black and white.
_COLOURS = ("#2f8fd4", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#8c8c8c")
_DASHES = ("none", "7 3", "2 3")
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 400, 56, 380, 14, 314
_LEGEND_TOP, _LINE_HEIGHT = 376, 18
_FIFTHS = {step / 5: f"{step * 20}%" for step in range(6)}


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """Coordinates run from 0 to 1."""

    name: str
    x: ArrayLike
    y: ArrayLike
    intervals: Sequence[tuple[float, float]] = ()
    """One for each point, drawn with a dot."""


def line_chart(
    series: Sequence[Series],
    *,
    title: str,
    x_label: str,
    y_label: str,
    x_ticks: Mapping[float, str] = _FIFTHS,
    diagonal: bool = False,
) -> str:
    height = _LEGEND_TOP + _LINE_HEIGHT * (len(series) - 1) + 8
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {_WIDTH} {height}")
    svg.attrib |= {"role": "img", "class": "chart", "fill": "currentColor", "font-size": "12"}
    SubElement(svg, "title").text = title
    _draw_axes(svg, x_label, y_label, x_ticks)
    if diagonal:
        _line(svg, [0, 1], [0, 1], stroke="currentColor", opacity=0.4, stroke_dasharray="4 4")
    for index, one in enumerate(series):
        _draw_series(svg, one, index)
    if not series:
        _text(svg, "Too few lesions to plot", _across(0.5), _down(0.5))
    return tostring(svg, encoding="unicode")


def _draw_axes(svg: Element, x_label: str, y_label: str, x_ticks: Mapping[float, str]) -> None:
    for place, label in _FIFTHS.items():
        _line(svg, [0, 1], [place, place], stroke="currentColor", opacity=0.15)
        _text(svg, label, _LEFT - 6, _down(place) + 4, text_anchor="end")
    for place, label in x_ticks.items():
        _line(svg, [place, place], [0, 1], stroke="currentColor", opacity=0.15)
        _text(svg, label, _across(place), _BOTTOM + 17)
    _text(svg, x_label, _across(0.5), _BOTTOM + 36)
    _text(svg, y_label, -_down(0.5), 13, transform="rotate(-90)")


def _draw_series(svg: Element, series: Series, index: int) -> None:
    round_number, place = divmod(index, len(_COLOURS))
    colour = _COLOURS[place]
    pen = {
        "stroke": colour,
        "stroke_width": 2,
        "stroke_dasharray": _DASHES[round_number % len(_DASHES)],
    }
    _line(svg, series.x, series.y, **pen)
    for x, y, interval in zip(
        np.asarray(series.x), np.asarray(series.y), series.intervals, strict=False
    ):
        _line(svg, [x, x], interval, stroke=colour, opacity=0.6)
        _add(svg, "circle", cx=_across(x), cy=_down(y), r=3.5, fill=colour)
    row = _LEGEND_TOP + _LINE_HEIGHT * index
    _add(svg, "line", x1=_LEFT, x2=_LEFT + 20, y1=row - 4, y2=row - 4, **pen)
    _text(svg, series.name, _LEFT + 27, row, text_anchor="start")


def _line(svg: Element, x: ArrayLike, y: ArrayLike, **attributes: object) -> None:
    points = np.column_stack([x, y]) * [_RIGHT - _LEFT, _TOP - _BOTTOM] + [_LEFT, _BOTTOM]
    # Points that fall on one half pixel are drawn once, so the size doesn't grow with the data.
    points = np.round(points * 2) / 2
    moved = np.diff(points, axis=0, prepend=-1).any(axis=1)
    path = " ".join(f"{across:g},{down:g}" for across, down in points[moved])
    _add(svg, "polyline", points=path, fill="none", stroke_linejoin="round", **attributes)


def _text(svg: Element, text: str, x: float, y: float, **attributes: object) -> None:
    _add(svg, "text", x=x, y=y, **{"text_anchor": "middle", **attributes}).text = text


def _add(svg: Element, tag: str, **attributes: object) -> Element:
    return SubElement(
        svg, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    )


def _across(x: float) -> float:
    return round(_LEFT + x * (_RIGHT - _LEFT), 1)


def _down(y: float) -> float:
    return round(_BOTTOM - y * (_BOTTOM - _TOP), 1)
