"""Convert data frames and Series to Parquet, so that every reader takes them as it takes a file."""

import io
from collections.abc import Sequence
from typing import Any, Protocol

from ontosim.errors import InputError
from ontosim.formats.cells import format_value
from ontosim.table import Table


class Frame(Protocol):
    """A pandas or Polars data frame or Series, an Arrow table, or a `Table`."""

    def __len__(self) -> int: ...

    def __getitem__(self, key: Any, /) -> Any: ...


def is_frame(value: object) -> bool:
    return isinstance(value, Table) or any(
        cls.__module__.partition(".")[0] in ("pandas", "polars", "pyarrow")
        and cls.__name__ in ("DataFrame", "LazyFrame", "Series", "Table")
        for cls in type(value).__mro__
    )


def serialize_frame(frame: Any) -> bytes:
    import polars

    if not (named_columns := _list_columns(frame)):
        raise InputError("The data frame has no columns.")
    names, columns = zip(*named_columns, strict=True)
    if duplicates := [name for i, name in enumerate(names) if name in names[:i]]:
        raise InputError(f"The data frame has two columns named {duplicates[0]!r}. Rename or remove one.")
    stream = io.BytesIO()
    texts = (polars.Series(list(map(format_value, column)), dtype=polars.String) for column in columns)
    polars.DataFrame(dict(zip(names, texts, strict=True))).write_parquet(stream, compression="lz4")
    return stream.getvalue()


def _list_columns(frame: Any) -> list[tuple[str, Sequence[object]]]:
    if isinstance(frame, Table):
        return [(name, frame[name]) for name in frame.columns]
    if hasattr(frame, "to_pydict"):  # Arrow.
        return list(frame.to_pydict().items())
    if hasattr(frame, "iloc"):  # pandas. An index of unnamed integers only numbers the rows.
        index = frame.index
        has_keys = index.nlevels > 1 or index.name is not None or index.dtype.kind not in "iu"
        columns = [(frame.name or "value", frame)] if frame.ndim == 1 else list(frame.items())
        keys = [(name or f"index_{i}", index.get_level_values(i)) for i, name in enumerate(index.names) if has_keys]
        keys = [(name, values) for name, values in keys if name not in dict(columns)]
        return [(str(name), values.tolist()) for name, values in (*keys, *columns)]
    frame = frame.to_frame(frame.name or "value") if hasattr(frame, "to_frame") else frame.lazy().collect()
    return list(frame.to_dict(as_series=False).items())
