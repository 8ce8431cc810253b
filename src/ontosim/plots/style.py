"""The style shared by all figures. Lengths are in inches."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ontosim.table import format_cell

# From the colorblind-safe Okabe-Ito palette.
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"
TEXT_COLOR, MUTED_COLOR, MISSING_COLOR = "#1a1a1a", "#666666", "#c8c8c8"

DPI = 200
MAX_LABEL_LENGTH = 200  # Of a label that is wrapped over several lines.
TOOLTIP_PREFIX = "hover-"
CAPTION_ID = "caption"

_CAPTION_CHARACTERS_PER_INCH = 18
_RC_PARAMS: dict[Any, Any] = {
    "font.size": 8,
    "text.color": TEXT_COLOR,
    "text.parse_math": False,  # Labels may contain dollar signs.
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": DPI,
    "savefig.bbox": "tight",
    "svg.fonttype": "none",
    "svg.hashsalt": "ontosim",  # Makes element ids deterministic.
    "pdf.fonttype": 42,  # Journals reject Type 3 fonts.
}


class Provenance(Protocol):
    """A measure, set measure or clustering."""

    @property
    def method(self) -> str: ...


@contextmanager
def use_style() -> Iterator[None]:
    """Temporarily replace the user's rcParams. Decorate every drawing function with `@use_style()`."""
    with matplotlib.style.context(["default", _RC_PARAMS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `save` warns once, for raster and PDF output.
        yield


def create_figure(width: float, height: float) -> Figure:
    """Create a headless figure. Artists outside its bounds are saved too."""
    figure = Figure(figsize=(width, height))
    FigureCanvasAgg(figure)
    return figure


def truncate_label(text: str, length: int = 48) -> str:
    """Truncate in the middle to one printable line: long labels often differ only at the end."""
    line = format_cell(text)
    tail_length = length // 2
    return line if len(line) <= length else f"{line[: length - tail_length - 1]}…{line[-tail_length:]}"


def set_tooltip(artist: Artist, text: str) -> None:
    """Attach a tooltip to `artist` in SVG and HTML output."""
    artist.set_gid(TOOLTIP_PREFIX + format_cell(text).encode().hex())


def finalize_figure(figure: Figure, title: str, *caption: str, source: Provenance | None = None) -> Figure:
    """Set the figure's title, and add the `caption` paragraphs and the method of `source` below it."""
    caption += () if source is None else (f"Method: {source.method}",)
    figure.set_label(format_cell(title))
    bounds = figure.get_tightbbox()
    length = int(max(bounds.width, 4) * _CAPTION_CHARACTERS_PER_INCH)
    text = "\n".join(textwrap.fill(format_cell(paragraph), length) for paragraph in caption if paragraph)
    width, height = figure.get_size_inches()
    figure.text(
        bounds.x0 / width, (bounds.y0 - 0.15) / height, text, va="top", size=7, color=MUTED_COLOR, gid=CAPTION_ID
    )
    return figure
