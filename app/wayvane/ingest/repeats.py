"""From rows that share a key to the one row that is stored for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest import summer_time, totals
from wayvane.ingest.kind import Kind
from wayvane.ingest.options import ImportOptions, choice
from wayvane.ingest.report import Warnings
from wayvane.ingest.rows import BETWEEN, FILE, PART, is_total_part
from wayvane.ingest.sheets import ROW
from wayvane.store import estimates
from wayvane.store.tables import SHAPES

MIN_GROUPS = 3
"""A row that is the sum of the others in so many groups, and in all that it is in, is their total."""


@dataclass
class Merger:
    kind: Kind
    options: ImportOptions
    warnings: Warnings

    def __post_init__(self) -> None:
        self.shape = SHAPES[self.kind.name]
        self.has_passes = "passes" in self.shape.values
        self.key = [*self.shape.key, *["passes"] * self.has_passes]

    def one_row_a_key(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The lowest price; counts that agree or are added up; and of anything else, the last word."""
        if self.has_passes:
            rows = summer_time.with_passes(rows)
            self._warn("added to the hour before, which summer time repeats", rows.filter(passes=summer_time.SECOND))
        if (is_repeated := rows.select(self.key).is_duplicated()).any():
            rows = pl.concat(
                [rows.filter(~is_repeated), self._merged(rows.filter(is_repeated), len(rows))], how="diagonal"
            )
        if len(self.kind.wide) > 1:
            self._refuse_hidden_total(rows, [self.shape.when, self.kind.wide[0]], self.kind.wide[1], MIN_GROUPS)
        rows = rows.select(self.shape.schema.names())
        if self.kind.counts and not self.kind.keeps_gaps:
            rows = rows.filter(pl.coalesce(self.kind.counts).is_not_null())
        return summer_time.with_passes_joined(rows) if self.has_passes else rows

    def _merged(self, rows: pl.DataFrame, of: int) -> pl.DataFrame:
        """`rows` are those whose key repeats, of so many."""
        merged = {name: pl.col(name).drop_nulls().last() for name in self.shape.values if name not in self.key}
        merged |= {name: pl.min(name) for name in self.shape.lowest} | {
            name: pl.last(name) for name in self.shape.latest
        }
        if "estimates" in merged:
            merged["estimates"] = pl.col("estimates").str.join(" ")
        if self.kind.counts:
            rows, counts = self._counts(rows, of)
            merged |= counts
        else:
            self._refuse_distinct(rows)
            kept = "lowest price" if self.shape.lowest else "last values"
            later = rows.filter(~pl.struct(self.key).is_first_distinct())
            later = later.filter(pl.col("estimates").is_null()) if "estimates" in merged else later
            self._warn(f"merged with another of the same key, keeping the {kept}", later)
        rows = rows.group_by(self.key, maintain_order=True).agg(**merged)
        return rows.with_columns(estimates=estimates.merged(pl.col("estimates"))) if "estimates" in merged else rows

    def _counts(self, rows: pl.DataFrame, of: int) -> tuple[pl.DataFrame, dict[str, pl.Expr]]:
        """The rows that count, and how to make one of each key's."""
        key, counts = self.key, self.kind.counts
        value, is_total = pl.coalesce(counts), is_total_part(pl.col(PART))
        rows = rows.with_columns(value=value, is_total=is_total & (~is_total).any().over(key))
        parts, total = pl.col("value").filter(~pl.col("is_total")).sum(), pl.col("value").filter("is_total").max()
        rows = rows.with_columns(parts=parts.over(key), total=total.over(key))
        self._refuse(
            rows.filter(
                pl.col("total") > pl.col("parts") * (1 + totals.ROUNDING), pl.col("value").is_not_null().all().over(key)
            ),
            "have a total that is more than their parts",
            self._exclusions,
        )
        self._warn("left out as totals", rows.filter("is_total"))
        confirmed = totals.adds_up(pl.col("total"), pl.col("parts")).fill_null(False)
        rows = rows.filter(~pl.col("is_total")).with_columns(is_summed=confirmed | self.options.sum)

        loose, summed = rows.filter(~pl.col("is_summed")), rows.filter("is_summed")
        differ = pl.any_horizontal(pl.col(name).drop_nulls().n_unique().over(key) > 1 for name in (*counts, PART))
        conflicts = loose.filter(differ, pl.col("value").count().over(key) > 1)
        is_the_rule = 2 * len(rows) > of and rows.n_unique(key) >= MIN_GROUPS
        if len(conflicts):
            self._refuse_hidden_total(conflicts, key, PART, 1)
            self._refuse(conflicts, "give more than one count", lambda group: self._ways_out(group, is_the_rule))
        self._refuse_hidden_total(summed, key, PART, MIN_GROUPS)
        self._warn("given twice, and counted once", loose.filter(~pl.struct(key).is_first_distinct()))
        twice = summed.filter(pl.col(FILE).n_unique().over(*key, PART, "value") > 1, pl.col("value") > 0)
        self._warn("added up although another file has the same row", twice)
        self._warn(
            "left unknown, since a part of their sum is unknown", summed.filter(pl.col("value").has_nulls().over(key))
        )

        def merged(count: pl.Expr) -> pl.Expr:
            whole = pl.when(~count.has_nulls()).then(count.sum())
            return pl.when(pl.col("is_summed").first()).then(whole).otherwise(count.drop_nulls().last())

        return rows, {name: merged(pl.col(name)) for name in counts}

    def _refuse_distinct(self, rows: pl.DataFrame) -> None:
        if self.kind.distinct:
            differ = (pl.col(name).drop_nulls().n_unique().over(self.shape.key) > 1 for name in self.kind.distinct)
            self._refuse(
                rows.filter(differ), f"differ in {' and '.join(self.kind.distinct)}, so they are not one", lambda _: []
            )

    def _refuse_hidden_total(self, rows: pl.DataFrame, within: list[str], label: str, groups: int) -> None:
        count = min(self.kind.counts, key=lambda name: rows[name].null_count())
        found = totals.unlabelled(rows.filter(pl.col(label) != ""), within, label, count)
        is_a_city = found and label != PART and found[0] in rows[within[-1]]
        if found and found[1] >= groups and not is_a_city:
            group = rows.filter((pl.col(label) == found[0]).any().over(within))
            own = f"{label}={found[0]}" if label != PART else _own_words(found[0], group[PART].to_list())
            raise Invalid(
                f"Nothing was stored, because the rows with {own} are the sum of the others. Leave them out with "
                f"{self.options.spell('exclude', own)}.",
                choices=[choice("exclude", own, f"Leave out {own}")],
            )

    def _ways_out(self, group: pl.DataFrame, is_the_rule: bool) -> list[dict[str, Any]]:
        """Adding up is offered only for what looks like parts, and not for a row that corrects another."""
        has_parts = group[PART].n_unique() == len(group) or (is_the_rule and group[FILE].n_unique() == 1)
        is_revised = (
            group[PART].str.contains(r"(?i)final|provisional|preliminary|revis|correct|estimat|forecast|updated").any()
        )
        return [choice("sum", True, "If they are parts of one total, add them up")] * (
            has_parts and not is_revised
        ) + self._exclusions(group)

    def _exclusions(self, group: pl.DataFrame) -> list[dict[str, Any]]:
        parts = group[PART].unique(maintain_order=True).to_list()
        words = [_own_words(part, parts) for part in parts[:4] if part and len(parts) > 1]
        return [choice("exclude", each, f"Leave out {each.partition('=')[2]!r}") for each in words]

    def _refuse(self, rows: pl.DataFrame, cause: str, ways_out: Callable[[pl.DataFrame], list[dict[str, Any]]]) -> None:
        if len(rows):
            group = rows.join(rows.head(1), on=self.key, how="semi", nulls_equal=True, maintain_order="left")
            what, choices = ", ".join(map(str, group.select(self.shape.key).row(0))), ways_out(group)
            shown = "value" if self.kind.counts else self.kind.distinct[-1]
            listed = " and ".join(
                f"{file}, row {row} ({value:.15g})"
                for file, row, value in group.select(FILE, ROW, pl.col(shown).fill_null(float("nan"))).head(4).rows()
            )
            ways = " ".join(f"{way['label']}: {self.options.spell(way['option'], way['value'])}." for way in choices)
            detail = f"Nothing was stored, because the rows for {what} {cause}: {listed}. {ways or 'Correct the file.'}"
            raise Invalid(detail, choices=choices)

    def _warn(self, text: str, rows: pl.DataFrame) -> None:
        if len(rows):
            self.warnings.add(text, len(rows), f"{rows[FILE][0]}, row {rows[ROW][0]}")


def _own_words(part: str, parts: list[str]) -> str:
    """The first `header=value` of a part that not all parts have."""
    words = part.split(BETWEEN)
    return next((word for word in words if not all(word in other.split(BETWEEN) for other in parts)), words[0])
