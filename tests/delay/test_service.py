import io
import json
from datetime import timedelta, timezone

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.delay.airline import FLIGHTS, KEY, LAST_DAY, MINUTE, SCHEDULE, WEATHER, known_at, noon
from tests.helpers import ADMIN, Installation
from wayvane.tasks.delay import TASK
from wayvane.tasks.delay.answers import answer_rows
from wayvane.tasks.delay.schemas import DelayAnswer

NOW = noon(LAST_DAY)
STORED = known_at(FLIGHTS, NOW).drop("due")
NEXT = FLIGHTS.filter(pl.col("due") > NOW + 60 * MINUTE, ~pl.col("cancelled")).sort("due").head(1)
PAST = FLIGHTS.filter(pl.col("arr_delay") > 15).slice(100, 1)


def request(flight, columns=KEY, **more):
    return json.loads(json.dumps(flight.select(columns).row(0, named=True) | more, default=lambda at: at.isoformat()))


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("delay")) as installation:
        installation.store("flights", STORED)
        installation.store("weather", WEATHER.filter(pl.col("time") <= NOW))
        installation.train("delay")
        yield installation


@pytest.fixture(scope="module")
def client(installation):
    with installation.serving() as client:
        yield client


@pytest.fixture
def ask(client):
    def ask(flight=NEXT, columns=KEY, **more):
        response = client.post("/delay/grade", json=request(flight, columns, **more))
        assert response.status_code == 200, response.text
        DelayAnswer.model_validate(response.json())
        return response.json()

    return ask


def test_the_answer_says_which_information_it_had(ask):
    assert ask(lead_minutes=90 * 1440)["information"] == ["schedule"]
    assert ask(lead_minutes=1440)["information"] == ["schedule", "traffic", "weather"]
    assert ask(as_of=NOW)["information"] == ["schedule", "traffic", "weather", "aircraft"]
    departed = ask(PAST, lead_minutes=-PAST["dep_delay"].item() - 1)
    assert (departed["status"], departed["information"][-1]) == ("departed", "departure")
    assert ["hindsight" in warning for warning in departed["warnings"]] == [True]


def test_one_flight_and_instant_get_one_answer_however_written(ask, client):
    plain = ask(as_of=NOW)
    written = {"flight_number": f"{NEXT['carrier'].item()} 0{NEXT['flight_number'].item()}".lower()}
    assert ask(as_of=NOW.astimezone(timezone(timedelta(hours=5.5))), **written) == plain
    assert ask(columns=SCHEDULE, as_of=NOW, sched_dep=int(NEXT["sched_dep"].item().replace(":", ""))) == plain
    assert ask(lead_minutes=(NEXT["due"].item() - NOW) // MINUTE) == plain
    assert client.get("/delay/grade", params=request(NEXT, as_of=NOW)).json() == plain


def test_a_number_with_several_legs_lists_them(client):
    response = client.post("/delay/grade", json=request(NEXT, KEY[:3]))
    assert response.status_code == 422
    assert NEXT.select("origin", "destination", "sched_dep").row(0, named=True) in response.json()["legs"]
    assert "2 legs: ORD to" in response.json()["detail"]
    assert client.post("/delay/grade", json=request(NEXT, KEY[:4])).status_code == 200


def test_an_unseen_airport_carrier_and_aircraft_get_an_answer(ask):
    answer = ask(columns=SCHEDULE, carrier="QQ", destination="Q9Z", tail_number="B-1234", as_of=NOW)
    assert sum(answer["probabilities"]) == pytest.approx(1, abs=1e-4)
    assert "time zone is not known" in answer["warnings"][0]


def test_a_flight_that_had_landed_says_so(ask):
    answer = ask(PAST)
    assert (answer["status"], answer["actual_delay"]) == ("landed", PAST["arr_delay"].item())
    assert "had landed" in answer["warnings"][0]
    assert "departure" not in answer["information"]
    assert ask(PAST, lead_minutes=120)["actual_delay"] is None


def test_facts_from_after_as_of_are_refused_a_say(ask):
    early, told = ask(lead_minutes=300), ask(lead_minutes=300, dep_delay=200, tail_number="N3")
    assert told["probabilities"] == early["probabilities"]
    assert [warning.split()[0] for warning in told["warnings"]] == ["`tail_number`", "`dep_delay`"]


def test_a_stopped_feed_is_announced(ask):
    last = FLIGHTS.sort("due").tail(1)
    answer = ask(last, as_of=NOW + timedelta(hours=4))
    assert (answer["feed_stopped"], answer["information"]) == (True, ["schedule"])
    assert "feed has stopped" in answer["warnings"][0]


def test_reasons_come_on_request_in_plain_words(ask):
    assert ask(as_of=NOW)["reasons"] is None
    first = ask(dep_delay=95, lead_minutes=-100, explain=True)["reasons"][0]
    assert first["text"] == "It left 95 minutes late."
    assert first["effect"] > 0.5
    knocked_on = FLIGHTS.filter(pl.col("dep_delay").shift(1).is_between(60, 120), pl.col("origin") != "ORD").slice(
        20, 1
    )
    assert "aircraft looks set to be ready" in ask(knocked_on, lead_minutes=30, explain=True)["reasons"][0]["text"]


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        ({"flight_number": "9"}, 404, "add its sched_dep, sched_arr"),
        ({"sched_dep": "25:10"}, 422, "local time of day"),
        ({"origin": "New York"}, 422, "airport code"),
        ({"as_of": "2024-06-01T10:00:00"}, 422, "offset"),
        ({"as_of": "0001-01-01T00:00:00+14:00"}, 422, "from 1900"),
        ({"as_of": NOW, "lead_minutes": 5}, 422, "not both"),
        ({"dep_delay": 1e39}, 422, "dep_delay"),
        ({"method": "random-forest"}, 422, "wayvane train delay --method random-forest"),
        ({"method": "oracle"}, 422, "The methods are"),
    ],
)
def test_a_bad_request_names_its_cause_and_spares_the_rest_of_its_batch(client, ask, fault, status, cause):
    items = [request(NEXT, **fault), request(NEXT, as_of=NOW)]
    refused, answered = client.post("/delay/grade/batch", json={"items": items}).json()["items"]
    assert refused["error"]["status"] == status
    assert cause in refused["error"]["detail"]
    assert answered["probabilities"] == pytest.approx(ask(as_of=NOW)["probabilities"], abs=2e-5)


def test_the_next_answer_sees_an_import(client, ask):
    flight = NEXT.select(SCHEDULE).with_columns(flight_date=LAST_DAY + timedelta(9))
    moment = NEXT["due"].item() + timedelta(9, minutes=135)
    for news, status in (({}, "scheduled"), ({"dep_delay": 130}, "departed")):
        body = flight.with_columns(**news).write_csv()
        assert client.post("/data/flights", content=body, headers=ADMIN | {"Content-Type": "text/csv"}).is_success
        assert ask(flight, as_of=moment)["status"] == status
    assert ask(flight, as_of=moment)["grade"] == 3


def test_predict_grades_a_file_as_the_service_would_and_keeps_its_columns(installation, client):
    asked = FLIGHTS.gather_every(41).select(KEY).with_row_index("mine")
    kind = pl.col("mine") % 8
    asked = asked.with_columns(
        pl.when(kind != 1).then(pl.col("origin", "destination")),
        as_of=pl.when(kind.is_in([2, 3])).then(pl.lit("2024-05-30T12:00:00-05:00")),
        lead_minutes=pl.when(kind >= 3).then(120),
        method=pl.when(kind == 4).then(pl.lit("prior")),
        explain=kind == 5,
        sched_dep=pl.when(kind == 6).then(pl.lit("noon")),
    )
    asked.write_csv(installation.folder / "in.csv")
    installation.run("predict", "delay", "in.csv", "-o", "out.parquet")
    table = pl.read_parquet(installation.folder / "out.parquet")
    assert table["mine"].cast(int).to_list() == asked["mine"].to_list()

    items = [{k: v for k, v in row.items() if v is not None} for row in json.loads(asked.drop("mine").write_json())]
    served = client.post("/delay/grade/batch", json={"items": items}).json()["items"]
    assert table["error"].is_not_null().to_list() == ["error" in answer for answer in served]
    expected = pl.DataFrame([answer_rows(each)[0] for each in served if "error" not in each], infer_schema_length=None)
    answers = table.filter(pl.col("error").is_null()).drop(asked.columns).rename(lambda n: n.removeprefix("answer_"))
    answers = answers.cast({"graded_flight_date": pl.String})
    assert_frame_equal(answers.select(expected.columns), expected, abs_tol=2e-5)
    assert set(answers["method"]) == {"prior", "xgboost"}


def test_an_answer_can_be_a_row_of_csv(client):
    response = client.post("/delay/grade", json=request(NEXT, as_of=NOW), headers={"Accept": "text/csv"})
    assert {"grade", "probability_4", "p90_delay"} < {*pl.read_csv(io.BytesIO(response.content)).columns}


def test_the_backtest_command_reports_every_lead(installation):
    printed = installation.run("backtest", "delay").stdout
    for words in ("a day ahead", "after pushback", "skill", "log loss", "AUC", "always on time", "Confusion matrix"):
        assert words in printed


def test_the_demo_has_real_flights_and_its_example_is_one_of_them(wayvane):
    for kind, rows in TASK.demo(LAST_DAY).items():
        assert wayvane.store(kind, rows).added == len(rows) > 1000
    example = TASK.endpoints[0].example(LAST_DAY)
    stored = wayvane.home.observations.read("flights").cast({"flight_date": pl.String})
    assert len(stored.filter(**{name: example[name] for name in KEY[:3]})) == 1
    assert not TASK.demo_is_simulated


def test_any_threshold_comes_from_the_same_distribution(ask):
    answer = ask(as_of=NOW, thresholds=[15, 45, 180])
    assert answer["over"]["15"] == pytest.approx(answer["late_probability"], abs=1e-3)
    assert answer["over"]["15"] > answer["over"]["45"] > answer["over"]["180"] > 0


def test_a_flight_announced_late_is_very_unlikely_to_leave_much_sooner(ask):
    hour, minute = map(int, NEXT["sched_dep"][0].split(":"))
    answer = ask(as_of=NOW, event="departure", estimated_dep=f"{hour + 2}:{minute:02}", thresholds=[90, 150])
    assert (answer["over"]["90"] > 0.95, 0 < answer["over"]["150"] < 0.5) == (True, True)
    assert "announced" in answer["information"]


def test_a_tighter_connection_is_missed_more_often(client):
    inbound = FLIGHTS.filter(flight_date=LAST_DAY, destination="ORD", cancelled=False).sort("due")[0]
    onward = FLIGHTS.filter(pl.col("due") > inbound["due"][0] + 170 * MINUTE, origin="ORD").sort("due")[0]
    legs = {"inbound": request(inbound), "outbound": request(onward), "as_of": (NOW - timedelta(1)).isoformat()}
    easy, tight = (client.post("/delay/connection", json=legs | {"transfer_minutes": m}).json() for m in (10, 40))
    assert easy["miss_probability_if_both_fly"] < easy["miss_probability"] < tight["miss_probability"] < 1
    assert easy["spare_minutes"] == tight["spare_minutes"] + 30
    swapped = legs | {"inbound": legs["outbound"], "outbound": legs["inbound"]}
    assert client.post("/delay/connection", json=swapped).status_code == 422


def test_an_answer_says_when_it_is_guessing_and_icao_codes_are_the_same_airports(ask):
    abroad = ask(columns=SCHEDULE, as_of=NOW, origin="EDDF", destination="MUC", carrier="LH", explain=True)
    assert any("This is a guess" in warning for warning in abroad["warnings"])
    assert "carrier" not in [reason["topic"] for reason in abroad["reasons"]]
    assert ask(as_of=NOW, origin=f"K{NEXT['origin'][0]}") == ask(as_of=NOW)
