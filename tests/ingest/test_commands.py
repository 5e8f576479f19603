import json
import zipfile

import polars as pl

from tests.helpers import ADMIN, many_quotes, quotes

FLOW = "Tag;Gäste\n" + "".join(f"{day:02}.03.2026;{day}\n" for day in (1, 2, 3, 9, 10))
OPTIONS = ["--column", "timestamp=Tag", "--column", "passengers=Gäste", "--set", "hub==Pier [bold]"]


def test_a_dry_run_shows_columns_range_gaps_and_bad_rows_and_stores_nothing(wayvane):
    output = wayvane.run("import", "flow", "-", "--dry-run", *OPTIONS, input=FLOW + "soon;4\n").stdout
    for words in ("Gäste", "always =Pier [bold]", "From 2026-03-01", "between 2026-03-03", "row 7, column Tag: 'soon'"):
        assert words in output
    assert wayvane.home.observations.span("flow") is None


def test_one_bad_file_in_a_folder_refuses_them_all(wayvane, tmp_path):
    (tmp_path / "in").mkdir()
    quotes().write_parquet(tmp_path / "in/a.parquet")
    quotes(price="free").write_csv(tmp_path / "in/b.csv")
    done = wayvane.run("import", "fares", "in", check=False)
    assert (done.returncode, "b.csv, row 2, column price" in done.stderr, "Traceback" in done.stderr) == (
        1,
        True,
        False,
    )
    assert wayvane.home.observations.span("fares") is None


def test_stored_rows_are_listed_exported_and_deleted(wayvane, tmp_path):
    wayvane.run("import", "flow", "-", *OPTIONS, input=FLOW)
    assert "=Pier [bold]" in wayvane.run("data").stdout
    wayvane.run("export", "flow", "-o", "out.xlsx", "--first", "2026-03-09")
    assert pl.read_excel(tmp_path / "out.xlsx")["hub"].to_list() == ["=Pier [bold]"] * 2
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
    wayvane.run("delete", "flow", "--first", "2026-03-02", "--last", "2026-03-09")
    assert json.loads(wayvane.run("data", "flow", "--json").stdout)[0]["rows"] == 2


def test_the_upload_takes_the_same_options_and_an_export_imports_again_unchanged(wayvane):
    options = {"column": ["timestamp=Tag", "passengers=Gäste"], "set": "hub==Pier"}
    odd = [
        {"flight_number": None, "departure_time": "7:30"},
        {"return_date": "2026-11-20", "cabin": "C"},
        {"price": None, "sold_out": True},
    ]
    with wayvane.serving("--no-jobs") as client:
        client.headers.update(ADMIN)
        assert client.post("/data/flow", content=FLOW, params=options).json()["added"] == 5
        assert client.get("/data/flow").text.splitlines()[1].startswith("'=Pier,")
        assert client.post("/data/fares", content=many_quotes(20_000).write_csv()).json()["added"] == 20_000
        client.post("/data/fares", content=quotes(*odd).write_csv()).raise_for_status()
        assert client.post("/data/fares", content=client.get("/data/fares").content).json()["unchanged"] == 20_003
        assert client.delete("/data/fares", params={"first": "2026-11-06", "last": "2026-11-06"}).json() == {
            "deleted": 203,
            "dry_run": False,
        }
        (route,) = client.get("/data").json()[0]["entries"]
        assert (route["names"], route["last"]) == ({"origin": "PEK", "destination": "SHA"}, "2026-11-05")
