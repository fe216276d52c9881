"""A slice of `python -m benchmarks.growth`, so that it keeps working. Nothing here is timed."""

import pytest

from benchmarks.rounds import round_ms
from tests.twins.describing import described


@pytest.mark.parametrize("key", described())
def test_no_call_of_a_round_is_refused(key):
    assert round_ms(key, 120, rounds=2).keys() >= {"page"}
