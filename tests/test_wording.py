import pytest

from mla_watch.model.wording import number


@pytest.mark.parametrize(("value", "shown"), [(999.4, "999"), (999.5, "1,000"), (-999.9, "-1,000"), (1000, "1,000")])
def test_a_number_that_rounds_to_a_thousand_has_no_exponent(value, shown):
    assert number(value) == shown
