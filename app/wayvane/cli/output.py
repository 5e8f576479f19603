"""Tables and progress bars. Users' text is printed as text, never as markup."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any


def print_table(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    names = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in names:
        numeric = any(isinstance(row.get(name), int | float) for row in rows)
        table.add_column(name, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(_cell(row.get(name)) for name in names))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 240
    console.print(title, style="bold")
    console.print(table)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and abs(value) >= 1000):
        return f"{value:,.0f}"
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """A bar for each step, on standard error."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False)
    steps: dict[str, TaskID] = {}

    def report(step: str, share: float) -> None:
        if step not in steps:
            bars.start()
            steps[step] = bars.add_task(step, total=1)
        bars.update(steps[step], completed=share)

    try:
        yield report
    finally:
        if steps:
            bars.stop()
