import math

import numpy as np
import pytest

from ontosim import OptionError
from ontosim._core.validation import check_finite, check_fraction, check_positive_int, split_comma_list


@pytest.mark.parametrize(
    ("check", "valid", "invalid"),
    [
        (check_positive_int, [1, np.int32(7)], [0, 2.0, True, "3", None]),
        (check_finite, [-1, np.float32(0.5)], [math.nan, math.inf, "1"]),
        (check_fraction, [0, 0.5, 1], [-0.1, 2, math.nan, "0.5"]),
    ],
)
def test_checks_return_the_value_or_name_the_parameter(check, valid, invalid):
    assert [check("size", value) for value in valid] == valid
    for value in invalid:
        with pytest.raises(OptionError, match="size must be"):
            check("size", value)


@pytest.mark.parametrize(
    ("value", "expected"), [(None, []), (9606, ["9606"]), ("b, a,,b", ["b", "a"]), (["a", "b,c"], ["a", "b", "c"])]
)
def test_split_comma_list(value, expected):
    assert split_comma_list(value) == expected
