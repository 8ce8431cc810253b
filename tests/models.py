"""The pretrained sentence encoder, for the tests that need it."""

from functools import cache

import pytest

from ontosim.errors import InputError, OptionError
from ontosim.text.embeddings import Encoder


@cache
def _load_encoder_or_error():
    try:
        return Encoder()
    except (OptionError, InputError) as error:
        return str(error)


def require_encoder():
    if isinstance(result := _load_encoder_or_error(), str):
        pytest.skip(result)
    return result
