import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wayvane_models.core.partitions import with_rows

ROW = np.dtype([("key", "i8"), ("rank", "i4"), ("value", "i8")])
batches = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 200), st.integers(0, 2)), max_size=5)


@given(st.lists(batches, max_size=12))
def test_added_rows_replace_those_of_no_higher_rank_and_earlier_states_stay_as_they_were(small):
    partitions, expected, states = {}, {}, []
    for number, batch in enumerate([[(0, key, 1) for key in range(150)], *small]):
        rows = np.array([(key, rank, 100 * number + place) for place, (_, key, rank) in enumerate(batch)], ROW)
        partitions = with_rows(partitions, "abc", np.array([row[0] for row in batch], np.int64), rows)
        for (name, key, rank), row in zip(batch, rows.tolist(), strict=True):
            if rank >= expected.get(("abc"[name], key), row)[1]:
                expected["abc"[name], key] = row
        states.append((partitions, [row for _, row in sorted(expected.items())]))
    for partitions, rows in states:
        assert [row for name in sorted(partitions) for row in partitions[name].rows().tolist()] == rows
