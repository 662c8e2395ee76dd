"""A small chart for each of the trends. Where a value is not known there is no line, and never a zero."""

from __future__ import annotations

import numpy as np
from nicegui import ui
from numpy.typing import NDArray

from .trends import SAMPLE_SECONDS, SERIES, TURNS, Series, Trends

SPANS = {600: "10 minutes", 3600: "Hour", 86_400: "Day"}
POINTS = 120
HEIGHT = 40
POLL_SECONDS = 1


def trend_charts(trends: Trends) -> None:
    shown = None

    def refresh() -> None:
        nonlocal shown
        if shown != (wanted := (trends.samples_taken, span.value)):
            shown = wanted
            for chart in charts:
                chart.show(trends, span.value)

    span = ui.toggle(SPANS, value=min(SPANS), on_change=refresh).classes("self-start")
    span.props('no-caps unelevated toggle-text-color=black aria-label="Time shown"')
    with ui.element().classes("trends").props("data-testid=trends"):
        charts = [_Chart(series) for series in SERIES]
    refresh()
    ui.timer(POLL_SECONDS, refresh)


class _Chart:
    def __init__(self, series: Series) -> None:
        self._series = series
        with ui.element("figure").classes("trend").props(f'aria-label="{series.title}"'):
            ui.label(series.title).classes("quiet")
            self._now = ui.label().classes("now")
            self._picture = ui.html(sanitize=False)  # it is made of numbers alone
            self._range = ui.label().classes("quiet")

    def show(self, trends: Trends, seconds: int) -> None:
        series = self._series
        values = trends.last(series, seconds, POINTS)
        [now] = trends.last(series, 60 if series is TURNS else SAMPLE_SECONDS, 1)  # turns are rare
        known = values[np.isfinite(values)]
        self._now.set_text("unknown" if np.isnan(now) else f"{self._number(now)}{series.unit}")
        self._picture.set_content(picture(values, float(known.max(initial=series.least_top))))
        if known.size:
            least, most = self._number(known.min()), self._number(known.max())
            self._range.set_text("Steady" if least == most else f"From {least} to {most}")
        else:
            self._range.set_text("This machine does not show it" if trends.samples_taken else "Measuring…")

    def _number(self, value: float) -> str:
        return f"{value:,.{self._series.digits}f}"


def picture(values: NDArray[np.float32], top: float) -> str:
    """Each stretch of known values is a line of its own, and a lone value is a dot."""
    strokes, pen_is_down = [], False
    for across, value in enumerate(values):
        if is_known := bool(np.isfinite(value)):
            point = f"{across},{HEIGHT * (1 - value / top):.1f}"
            strokes.append(f"L{point}" if pen_is_down else f"M{point}h0")
        pen_is_down = is_known
    box = f'viewBox="0 0 {len(values) - 1} {HEIGHT}" preserveAspectRatio="none"'
    return f'<svg {box} aria-hidden="true"><path d="{"".join(strokes)}"/></svg>'
