"""Writing a figure in the format given by the file extension."""

import re
from contextlib import ExitStack
from html import escape
from io import StringIO
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text

from ontosim._core.files import PathLike, open_atomic
from ontosim.errors import OutputError, emit_warning
from ontosim.plots.style import CAPTION_ID, DPI, TOOLTIP_PREFIX, use_style

FIGURE_FORMATS = ("html", "svg", "png", "pdf")

_MAX_PIXELS = 40e6
_HTML_TEMPLATE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>body {{ margin: 2em; background: white }} svg {{ display: block; margin: auto }}</style>
</head>
<body>
{svg}</body>
</html>
"""


def get_figure_format(path: PathLike) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in FIGURE_FORMATS:
        supported = ", ".join(f".{name}" for name in FIGURE_FORMATS)
        raise OutputError(f"Cannot infer the figure format of {path}. Use one of the extensions {supported}.")
    return extension


@use_style()
def save(figure: Figure, path: PathLike, *, caption: bool = True) -> None:
    """Atomically write .html, .svg, .png or .pdf. The output is deterministic.

    The caption, with the method, is always in the file's metadata. `caption=False` omits it from the drawing.
    """
    extension = get_figure_format(path)
    captions = [text for text in figure.texts if text.get_gid() == CAPTION_ID]
    description = " ".join(word for text in captions for word in text.get_text().split())
    with open_atomic(Path(path).expanduser()) as stream, ExitStack() as restore:
        for text in () if caption else captions:
            text.set_visible(False)
            restore.callback(text.set_visible, True)
        if extension in ("svg", "html"):
            content = _render_svg(figure, description)
            if extension == "html":
                title = escape(str(figure.get_label()))
                content = _HTML_TEMPLATE.format(title=title, svg=content[content.index("<svg") :])
            stream.write(content.encode())
        else:
            _warn_missing_glyphs(figure)
            dpi = min(DPI, int((_MAX_PIXELS / figure.get_size_inches().prod()) ** 0.5))
            metadata = {"CreationDate": None, "Subject" if extension == "pdf" else "Description": description}
            figure.savefig(stream, format=extension, dpi=dpi, metadata=metadata)


def _render_svg(figure: Figure, description: str) -> str:
    text = StringIO()
    metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"]) | {"Description": description or None}
    figure.savefig(text, format="svg", metadata=metadata)
    return re.sub(
        f'<g id="{TOOLTIP_PREFIX}([0-9a-f]*)">',
        lambda match: f"<g><title>{escape(bytes.fromhex(match[1]).decode())}</title>",
        text.getvalue(),
    )


def _warn_missing_glyphs(figure: Figure) -> None:
    font = get_font(findfont(FontProperties()))
    used = {character for text in figure.findobj(Text) for character in text.get_text()} - {"\n"}
    if missing := sorted(character for character in used if not font.get_char_index(ord(character))):
        emit_warning(
            f"The figure's font lacks some characters, such as {missing[0]}, and shows boxes for them. "
            "Save it as .svg or .html, which use the viewer's fonts."
        )
