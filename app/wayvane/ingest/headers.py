"""Which of a sheet's columns are which of ours."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from wayvane.errors import Invalid
from wayvane.ingest import currencies
from wayvane.ingest.kind import MOMENTS, NOW, Cell, Column, Derived, Kind, Layout
from wayvane.ingest.nested import without_index
from wayvane.ingest.options import ReadOptions, choice, pairs
from wayvane.ingest.sheets import Recognise, Sheet

NOTE = re.compile(r"\s*[(\[\uff08]([^()\[\]]*)[)\]\uff09]\s*$")
HARMLESS_NOTE = re.compile(r"(?i)[dmytjw./ -]{6,}( hh:mm)?|hh[:.]?mm|min(ute)?s?|local( time)?|分钟|人次?|笔")
"""One that changes no unit, as `(km)` or `(thousands)` would."""
MAX_HEADER = 200
DATE_PARTS = {"year", "quarter", "month", "week", "day", "weekday", "dayofweek", "hour", "年", "月", "日", "星期"}


@dataclass(frozen=True)
class Matched:
    columns: tuple[Column, ...]
    places: dict[str, list[int]]
    """Of each column that the sheet has. A date may be split over several."""
    constants: dict[str, str]
    labels: dict[int, str]
    """In a wide table, the headers that are values."""
    spread: Sequence[str]
    """In a wide table, the columns that those headers and their cells stand for."""
    unused: dict[int, str]
    """The headers that are none of ours, other than those that the user chose to ignore."""
    headers: dict[str, str]
    layout: Layout | None
    parts: dict[str, int]
    """For the columns that are one part of their cells: which."""
    derived: list[Derived]

    @property
    def found(self) -> list[Column]:
        return [column for column in self.columns if column.name in self.sources]

    @property
    def sources(self) -> dict[str, str]:
        """Where each column that was found comes from, in the file's words."""
        sources = self.headers | dict(zip(self.spread, ("the other headers", "the cells under them"), strict=False))
        for name, value in self.constants.items():
            sources[name] = f"{sources[name]}, else {value}" if name in sources else f"always {value}"
        return sources


@lru_cache(4096)
def plain(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


def currency_in(header: str) -> str | None:
    """As in `Price (EUR)`."""
    return note[1] if (note := NOTE.search(header)) and currencies.is_sign(note[1]) else None


def recogniser(kind: Kind, options: ReadOptions, only: Sequence[Column] | None = None) -> Recognise:
    if options.wide and len(kind.wide) > 1:
        return lambda cells: 0  # a matrix has only the user's own names
    columns = kind.columns if only is None else only
    names = {column.name for column in columns}
    ours = " ".join(f"{column.name} {column.aliases}" for column in columns)
    publishers = " ".join(header for each in kind.layouts for name, header in each.headers.items() if name in names)
    theirs = (header for name, header in pairs(options.column) if name in names)
    mapped = [part for header in theirs for candidate in _meant_by(header) for part in candidate]
    known = {plain(name) for name in [*f"{ours} {publishers}".replace("+", " ").split(), *mapped]} - {""}
    return lambda cells: len(
        known.intersection(name for cell in cells if len(cell) < MAX_HEADER for name in _names(cell))
    )


def match(sheet: Sheet, kind: Kind, options: ReadOptions) -> Matched:
    mapped, constants = dict(pairs(options.column)), dict(pairs(options.set))
    names = [column.name for column in kind.columns]
    for name in [*mapped, *constants]:
        if name not in names:
            raise Invalid(f"{name!r} is not a column of {kind.name}. Its columns are: {', '.join(names)}.")
    if options.wide and options.wide not in kind.wide:
        raise Invalid(
            f"For {kind.name}, {options.spell('wide', 'NAME')} takes {' or '.join(kind.wide) or 'no column'}."
        )

    if options.cells and not (options.wide and options.cells in kind.counts):
        raise Invalid(f"{options.spell('cells', 'NAME')} goes with a wide table, and takes {' or '.join(kind.counts)}.")

    lower, ignored = sheet.subheader or [""] * len(sheet.header), set(map(plain, options.ignore))
    free = {n: [*_names(header), *_names(lower[n])] for n, header in enumerate(sheet.header)}
    free = {place: its for place, its in free.items() if ignored.isdisjoint(its)}
    headers = {name for its in free.values() for name in its}
    layout = next((each for each in kind.layouts if all(plain(mark) in headers for mark in each.marks.split())), None)
    if layout and layout.belongs_to:
        raise Invalid(f"{sheet.name} has {layout.name}. Import it as {layout.belongs_to}, not as {kind.name}.")
    columns, spread = (
        kind.columns + (layout.extra if layout else ()),
        [options.wide, options.cells or kind.counts[0]] if options.wide else [],
    )
    places = {name: _find(sheet, free, _meant_by(header)) for name, header in mapped.items()}
    parts = {
        name: index
        for name, header in mapped.items()
        if (index := without_index(header)[1]) is not None and header not in sheet.header
    }
    if "origin" in mapped and mapped["origin"] == mapped.get("destination"):  # a route, such as LAX-HNL
        parts = {"origin": 0, "destination": -1} | parts
    if absent := [mapped[name] for name, found in places.items() if not found]:
        raise Invalid(f"{sheet.name} has no column {absent[0]!r}. {_listing(sheet, options)}")
    for column in columns:
        free = {place: its for place, its in free.items() if not any(place in taken for taken in places.values())}
        if column.name in places or column.name in spread:
            continue
        if options.wide and len(kind.wide) > 1:
            found = [0] if column.name in kind.wide else _find(sheet, free, [[column.name]])
        else:
            usual = f"{layout.headers.get(column.name, '') if layout else ''} {column.name} {column.aliases}"
            found = _find(sheet, free, [name.split("+") for name in usual.split()])
        if found:
            places[column.name] = found

    derivable = kind.derived + (layout.derived if layout else ())
    derived = _derived(derivable, {*places, *constants})
    helpers = {column.name for column in columns if not column.is_stored}
    for idle in (helpers & {each.needs for each in kind.derived}) - {each.needs for each in derived}:
        free |= {place: [] for place in places.pop(idle, ())}

    written = {name: " + ".join(title(sheet, n) for n in found) for name, found in places.items()}
    stated = (currency_in(written.get(column.name, "")) for column in columns if column.cell is Cell.MONEY)
    if len(codes := currencies.codes_of(next(filter(None, stated), "")) - {""}) == 1 and "currency" in names:
        constants.setdefault("currency", codes.pop())
    given = {*places, *constants, *spread, *(each.column for each in derived)}
    missing = [column.name for column in columns if column.required and column.name not in given]
    unused = {n: sheet.header[n] for n in free if not any(n in taken for taken in places.values())}
    if missing := missing + list(kind.either[:1] if given.isdisjoint(kind.either) else ()):
        raise _lacks(sheet, kind, options, missing, list(unused.values()), recognised=len(places) > 0)
    labels = _labels(sheet, options, unused) if options.wide else {}
    unused = {place: header for place, header in unused.items() if place not in labels}
    if kind.decisive is not None:
        _refuse_decisive(sheet, kind, options, unused, [c for c in columns if c.name not in [*places, *constants]])
    return Matched(columns, places, constants, labels, spread, unused, written, layout, parts, derived)


def title(sheet: Sheet, place: int) -> str:
    return sheet.header[place] or f"no. {place + 1}"


@lru_cache(4096)
def _names(header: str) -> tuple[str, ...]:
    """What a header may be matched by."""
    note = NOTE.search(header)
    is_harmless = note and (HARMLESS_NOTE.fullmatch(note[1]) or currencies.is_sign(note[1]))
    return tuple(filter(None, (plain(header), plain(NOTE.sub("", header)) if is_harmless else "")))


def _meant_by(header: str) -> list[list[str]]:
    """By one that the user names: itself, its parts joined by `+`, or a path, which may begin with the list of rows."""
    path = without_index(header)[0]
    return [[header], [path], path.split("+"), *([[path.partition(".")[2]]] if "." in path else [])]


def _derived(derivable: Sequence[Derived], given: set[str]) -> list[Derived]:
    return [
        each
        for each in derivable
        if each.column not in given and given >= {each.needs, *each.value.meta.root_names()} - {NOW}
    ]


def _find(sheet: Sheet, free: dict[int, list[str]], candidates: Sequence[Sequence[str]]) -> list[int]:
    """The places of the first candidate whose parts are all there. A whole header goes before a part of one."""
    for candidate in candidates:
        found = [
            [n for n, names in free.items() if names[:1] == [part]] or [n for n, names in free.items() if part in names]
            for part in map(plain, candidate)
        ]
        if all(found):
            if twice := [name for name, places in zip(candidate, found, strict=True) if len(places) > 1]:
                raise Invalid(f"{sheet.name} has two columns called {twice[0]!r}. Rename or remove one.")
            return [places[0] for places in found]
    return []


def _labels(sheet: Sheet, options: ReadOptions, unused: dict[int, str]) -> dict[int, str]:
    labels = {place: header for place, header in unused.items() if header and plain(header) not in DATE_PARTS}
    if not labels:
        raise Invalid(f"{sheet.name} has no columns left to stand for a {options.wide}. {_listing(sheet, options)}")
    return labels


def _refuse_decisive(
    sheet: Sheet, kind: Kind, options: ReadOptions, unused: dict[int, str], absent: list[Column]
) -> None:
    """In a file of requests, a column that would change the answer is never passed over."""
    fields = {plain(column.name): column.name for column in absent}
    dated = [column.name for column in absent if column.cell in MOMENTS or column.name == "as_of"]
    for header in filter(None, unused.values()):
        close = [fields[name] for name in difflib.get_close_matches(plain(header), fields, cutoff=0.88)]
        meant = close or (dated if plain(header) in ("date", "day", "日期") else [])
        if meant or plain(header) in map(plain, (kind.decisive or "").split()):
            uses = [choice("column", f"{name}={header}", f"{header} is {name}") for name in meant]
            ways = [*uses, choice("ignore", header, f"Answer without {header}")]
            raise Invalid(
                f"The column {header!r} of {sheet.name} may change the answers, and is no field of {kind.name}. "
                f"Say {' or '.join(options.spell(way['option'], way['value']) for way in ways)}.",
                choices=ways,
            )


def _lacks(
    sheet: Sheet, kind: Kind, options: ReadOptions, missing: list[str], unused: list[str], recognised: bool
) -> Invalid:
    wanted, spell = ", ".join(missing), options.spell
    if not recognised and any(re.fullmatch(r"[\d./:-]+", header) for header in sheet.header[:3]):
        return Invalid(f"{sheet.name} has no header row. Add one that names the columns: {wanted}.")
    how = f"Name one with {spell('column', f'{missing[0]}=HEADER')}, or give a constant with "
    how += f"{spell('set', f'{missing[0]}=VALUE')}."
    wide = [] if options.wide else [name for name in kind.wide if name in missing]
    if wide:
        how += f" If its headers are the names of each {' or '.join(wide)}, say {spell('wide', wide[-1])}."
    choices = [choice("wide", name, f"Each header names a {name}") for name in wide]
    choices += [choice("column", f"{missing[0]}={h}", f"{h} is {missing[0]}") for h in unused[:200] if h]
    return Invalid(
        f"{sheet.name} has no column for {wanted}. {how} {_listing(sheet, options)}", missing=missing, choices=choices
    )


def _listing(sheet: Sheet, options: ReadOptions) -> str:
    listed = ", ".join(header[:40] for header in sheet.header[:40])
    guess = f", read as {sheet.encoding} (see {options.spell('encoding', 'NAME')})"
    return f"Its headers are{guess * (sheet.is_guessed and not listed.isascii())}: {listed}."
