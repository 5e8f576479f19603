import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wayvane_models.fares.data.keys import key_of
from wayvane_models.fares.data.quotes import RECORD, Quotes, last_days

keys = st.builds(key_of, st.integers(0, 2), st.integers(20, 25), st.integers(-3, 20))


@given(st.sets(keys, max_size=300), st.lists(keys, min_size=20), st.integers(0, 9))
def test_the_index_finds_what_a_plain_search_does(stored, asked, within):
    quotes = Quotes(
        [(np.array(sorted(stored), np.int64), np.zeros(len(stored), RECORD))], np.arange(3), [], np.ones(3, bool)
    )
    stored, found, index = quotes.keys.tolist(), quotes.find(np.array(asked), within), quotes.index
    for key, place in zip(asked, found, strict=True):
        recent = [each for each in stored if key - within <= each <= key]
        assert stored[place] == (recent[-1] if recent else stored[0])
        assert stored[slice(*last_days(index, key, within))] == recent
