import argparse
from pathlib import Path

from benchmarks import speed
from benchmarks.speed import bulk, feed, history, stage
from benchmarks.speed.serving import Bench
from platformdirs import user_cache_path

from wayvane.cli.output import print_table

PARTS = {
    "peers": ("Requests a second, none asked before", lambda bench, args: bench.beside_peers()),
    "ceiling": ("Requests a second, as a frontend asks", lambda bench, args: bench.beside_ceiling()),
    "busy": ("Small requests during long work", lambda bench, args: bench.beside_long_work()),
    "batches": ("Rows a second", lambda bench, args: bulk.batches(bench)),
    "imports": ("Imports", lambda bench, args: bulk.imports(bench, args.postgres)),
    "page": ("A results page", lambda bench, args: bench.results_page()),
    "feed": ("A feed of 50 imports a second", lambda bench, args: feed.live_feeds(bench, args.postgres)),
    "watches": ("Watches", lambda bench, args: feed.watches(bench)),
    "history": ("As history grows", lambda bench, args: history.as_history_grows(bench)),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=speed.__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seconds", type=int, default=5, help="of each measurement under load")
    parser.add_argument("--postgres", metavar="URL", help="a server on which a database may be created")
    parser.add_argument(
        "--folder", type=Path, default=user_cache_path("wayvane") / "benchmark", help="for the home and the peers"
    )
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    with stage.prepare(args.folder) as home:
        for name in args.only:
            title, measure = PARTS[name]
            print_table(title, list(measure(Bench(home, args.folder, args.seconds), args)))
