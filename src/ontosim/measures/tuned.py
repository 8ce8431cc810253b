"""The JSON file format of a tuned measure."""

import json
from typing import Any, NamedTuple

from ontosim._core.files import PathLike, open_atomic, read_input
from ontosim.errors import InputError

_FORMAT, _VERSION = "ontosim-measure", 2

# The values that version 1 implies for the parameters that were added since.
_VERSION_1_PARAMETERS = {"context": {"distance": 0, "near_links": 0, "midpoint": 0.5}}


class TunedRecord(NamedTuple):
    measure: str
    parameters: dict[str, Any]
    threshold: float
    tuned_on: str


def write_tuned(tuned: TunedRecord, path: PathLike) -> None:
    content = {"format": _FORMAT, "version": _VERSION, **tuned._asdict()}
    with open_atomic(path) as stream:
        stream.write(f"{json.dumps(content, indent=2)}\n".encode())


def read_tuned(path: PathLike) -> TunedRecord:
    import msgspec

    try:
        content = json.loads(read_input(path))
        if content["format"] != _FORMAT:
            raise ValueError(f"its format is {content['format']!r}")
        if content["version"] not in (1, _VERSION):
            raise InputError(f"{path} has version {content['version']}, expected at most {_VERSION}. Upgrade ontosim.")
        tuned = msgspec.convert([content[field] for field in TunedRecord._fields], TunedRecord)
        implied = _VERSION_1_PARAMETERS.get(tuned.measure, {}) if content["version"] == 1 else {}
        return tuned._replace(parameters=implied | tuned.parameters)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a tuned measure ({cause}). Make one with `ontosim tune`.") from error
