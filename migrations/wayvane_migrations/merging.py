"""Merging series whose names turn out to be one, for any migration that changes what a key is.

Rows that agree become one. Of rows that conflict, one stays and the others go to the table `set_aside`.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

Row = dict[str, Any]
SET_ASIDE = sa.table("set_aside", sa.column("kind"), sa.column("reason"), sa.column("row", sa.JSON))
SLICES = 200
"""Of a table's time, each worked in memory."""


def series_of(name: str) -> list[Row]:
    """In the order of their ids."""
    table = _table(f"{name}_series")
    return [dict(row) for row in op.get_bind().execute(sa.select(table).order_by(table.c.id)).mappings()]


def merge_series(name: str, respelled: Callable[[Row], Row], reason: str, lowest: str | None = None) -> None:
    """`respelled` gives a series' new names. The row that stays has the `lowest` value, or else the oldest series."""
    connection, series, old = op.get_bind(), _table(f"{name}_series"), series_of(name)
    names = [{column: value for column, value in row.items() if column != "id"} for row in old]
    groups: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for number, each in enumerate(names):
        groups[tuple(respelled(each).values())].append(number)

    # Ids stay without gaps: a series beyond the new end takes the place of one that is merged away.
    holes = iter(number for members in groups.values() for number in members[1:] if number < len(groups))
    new_id = {key: members[0] if members[0] < len(groups) else next(holes) for key, members in groups.items()}
    moves = {n: new_id[key] for key, members in groups.items() for n in members if members != [new_id[key]]}
    if set_aside := _move_rows(name, moves, names, reason, lowest):
        kind = name.replace("_", "-")
        how = f"`wayvane export {kind} --set-aside` writes them"
        print(f"{set_aside:,} row(s) of {kind} are set aside, since {reason}. {how}.", file=sys.stderr)
    rows = [{"id": number, **dict(zip(names[0], key, strict=True))} for key, number in new_id.items()]
    if sorted(rows, key=lambda row: row["id"]) != old:
        connection.execute(sa.delete(series))
        connection.execute(sa.insert(series), rows)


def _move_rows(name: str, moves: dict[int, int], names: list[Row], reason: str, lowest: str | None) -> int:
    connection, table, count = op.get_bind(), _table(name), 0
    key, label = [column.name for column in table.primary_key], {"kind": name.replace("_", "-"), "reason": reason}
    for chosen in _slices(table, list(moves)):
        groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
        for row in connection.execute(sa.select(table).where(*chosen).order_by(table.c.series)).mappings():
            groups[tuple(moves[row[c]] if c == "series" else row[c] for c in key)].append(dict(row))
        merged, conflicts = [], []
        for rows in groups.values():
            kept, *others = sorted(rows, key=lambda row: (row[lowest] is None, row[lowest] or 0)) if lowest else rows
            for other in others:
                given = {column: value for column, value in other.items() if value is not None and column not in key}
                if all(kept[column] in (None, value) for column, value in given.items()):
                    kept |= given
                else:
                    conflicts.append(label | {"row": other | names[other["series"]]})
            merged.append(kept | {"series": moves[kept["series"]]})
        connection.execute(sa.delete(table).where(*chosen))
        for target, rows in ((table, merged), (SET_ASIDE, conflicts)):
            if rows:
                connection.execute(sa.insert(target), rows)
        count += len(conflicts)
    return count


def _slices(table: sa.Table, series: list[int]) -> Iterator[list[sa.ColumnElement[bool]]]:
    when = next(iter(table.primary_key))
    first, last = (op.get_bind().scalar(sa.select(end(when))) for end in (sa.func.min, sa.func.max))
    if series and first is not None and last is not None:
        step, ids = (last - first) // SLICES + 1, sa.bindparam("ids", series, sa.Integer, literal_execute=True)
        for start in range(first, last + 1, step):
            yield [when >= start, when < start + step, table.c.series.in_(ids)]


def _table(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind())
