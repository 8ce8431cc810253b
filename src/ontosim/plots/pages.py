"""The template of the interactive pages: one self-contained file with a Content-Security-Policy."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from ontosim._core.files import PathLike, open_atomic
from ontosim.table import format_cell


def render_page(name: str, title: str, data: object) -> str:
    """Render assets/`name`.{html,css,js}. The script reads `data` from the constant DATA."""
    style = _read_asset("shell.css") + _read_asset(f"{name}.css")
    script = _read_asset("shell.js") + _read_asset(f"{name}.js")
    return Template(_read_asset("shell.html")).substitute(
        policy=f"default-src 'none'; script-src {_compute_csp_hash(script)}; style-src {_compute_csp_hash(style)}; "
        "base-uri 'none'; form-action 'none'",
        title=escape(format_cell(title)),
        style=style,
        body=_read_asset(f"{name}.html"),
        data=encode_embedded_json(data),
        script=script,
    )


def save_page(text: str, path: PathLike) -> None:
    """Atomically write a page from `cluster_page` or `review_page` to `path`."""
    with open_atomic(Path(path).expanduser()) as stream:
        stream.write(text.encode())


def encode_embedded_json(data: object) -> str:
    """Escape `<`, so that no string can close the script element or open a comment in it."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _read_asset(name: str) -> str:
    return (files("ontosim.plots") / "assets" / name).read_text(encoding="utf-8")


def _compute_csp_hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
