"""An error about one value carries its key and row, so that no caller has to parse the message."""

import pickle

import pytest

import bothways as bw
from bothways.closed_form.validate import BadValue


@pytest.mark.parametrize(
    ("make", "key", "row", "value", "message"),
    [
        (lambda: bw.exponential([1, -2]), "x", 1, -2, "x (row 2) = -2 cannot be negative"),
        (lambda: bw.normal(["1", "a"]), "x", 1, "a", "x (row 2) = 'a' is not a number"),
        (lambda: bw.coin("HHX"), "flips", 2, "X", "flips (row 3) = 'X' is not H or T (or 1 or 0)"),
        (lambda: bw.die(["a", ""]), "rolls", 1, "", "rolls (row 2) = '' is missing"),
        (lambda: bw.gamma([1], alpha=-1), "alpha", None, -1, "alpha = -1 must be positive"),
        (
            lambda: bw.exponential([[1, 2, 3], [4, 5, -6]]),
            *("x", 1, -6, "x (row 2, entry 3) = -6 cannot be negative"),
        ),
    ],
)
def test_an_error_carries_its_key_row_and_value(make, key, row, value, message):
    with pytest.raises(BadValue) as caught:
        make()
    error = pickle.loads(pickle.dumps(caught.value))  # as when a worker process raises it
    assert (error.key, error.row, error.value, str(error)) == (key, row, value, message)
    assert message.endswith(error.complaint)
