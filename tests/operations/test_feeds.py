"""A server that follows a live feed answers as one that has just started."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import orjson
import polars as pl
import pytest

from tests.cards.cities import months
from tests.delay.airline import KEY, WEATHER, WEEK
from tests.flow.hubs import daily, rows
from tests.helpers import ADMIN, Installation, quotes, until
from wayvane.errors import Problem
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.limits import UPLOAD
from wayvane.ingest.options import ImportOptions
from wayvane.ingest.together import import_together
from wayvane.serving.service import Service
from wayvane.store.tables import SHAPES
from wayvane.tasks import all_tasks, task_named
from wayvane_models.fares.simulator import SERVICES, simulate_fares

TODAY = datetime.now(UTC).date()
ROWS = {
    "fares": simulate_fares(TODAY, days=40, services=SERVICES[:4], furthest=14),
    "flights": WEEK.drop("due"),
    "weather": WEATHER,
    "weather-forecasts": WEATHER.with_columns(issued=pl.col("time").dt.truncate("1d") - timedelta(1)),
    "flow": pl.concat(rows(daily(90, n), hub=f"Hub {n}") for n in range(3)),
    "cards": months(5),
}
VALUES = {"fares": "price", "flights": "dep_delay", "weather": "wind_kt", "flow": "passengers", "cards": "transactions"}
VALUES["weather-forecasts"] = "wind_kt"
FLIGHT = {"origin": "PEK", "destination": "SHA", "flight_number": "CA1831"}
QUESTIONS = [
    ("/fares/predict", FLIGHT),
    ("/fares/predict", {"origin": "BJS", "destination": ["SHA", "PVG"]}),
    ("/fares/predict", {"origin": "PEK", "destination": "SHA", "as_of": TODAY - timedelta(20)}),
    ("/fares/calendar", {"origin": "PEK", "departure_from": TODAY, "departure_to": TODAY + timedelta(9)}),
    ("/fares/advice", FLIGHT | {"departure_date": TODAY + timedelta(9), "flex_days": 3}),
    *(("/delay/grade", flight | {"lead_minutes": 45}) for flight in WEEK.tail(300).gather_every(60)[KEY].to_dicts()),
    ("/flow/forecast", {"hub": "Hub 1", "horizon": 3}),
    ("/cards/distribution", {}),
]


def fresh_answers(home):
    service, answers = Service(home, all_tasks()), []
    for path, request in QUESTIONS:
        task, endpoint = next((task, each) for task in service.tasks for each in task.endpoints if each.path == path)
        (reply,) = service.live[task.name].answer(endpoint, [endpoint.question(**request)], home.settings.now())
        answers.append(reply.document() if isinstance(reply, Problem) else reply)
    return orjson.loads(orjson.dumps(answers, option=orjson.OPT_SERIALIZE_NUMPY))


def answers_of(client):
    return [client.post(path, content=orjson.dumps(request)).json() for path, request in QUESTIONS]


def test_between_imports_and_deletions_in_any_order_both_servers_answer_as_a_fresh_start(
    on_each_database, trained_fares
):
    wayvane, chance = on_each_database, random.Random(0)
    for kind, table in ROWS.items():
        wayvane.store(kind, table.sample(fraction=0.9, seed=0))
    wayvane.train("delay")
    registry = trained_fares.home.registry
    wayvane.home.registry.publish(
        *registry.load("fares", registry.live("fares"), task_named("fares").load), time.time()
    )
    with wayvane.serving("--no-jobs") as one, wayvane.serving("--no-jobs") as other:
        for step in range(14):
            taker, follower = chance.sample([one, other], 2)
            for kind in chance.choices(list(ROWS), [4, 4, 1, 1, 2, 1], k=2):
                table, when = ROWS[kind], SHAPES[kind].when
                some = table.sort(when).tail(chance.choice([300, 5000])).sample(chance.choice([1, 50]), seed=step)
                if chance.random() < 0.15:
                    day = str(some[when].cast(pl.Date)[0])
                    taker.delete(f"/data/{kind}", params={"first": day, "last": day}, headers=ADMIN).raise_for_status()
                else:
                    body = some.with_columns(pl.col(VALUES[kind]) + step).write_csv()
                    replace = {"replace": chance.random() < 0.5}
                    taker.post(f"/data/{kind}", content=body, params=replace, headers=ADMIN).raise_for_status()
            expected = fresh_answers(wayvane.home)
            assert answers_of(taker) == expected
            until(lambda: answers_of(follower) == expected, 5)  # noqa: B023


def uploads_of(kind, seed):
    """Small files, of which some overlap, and some are untidy or bad."""
    chance, table, value = random.Random(seed), ROWS[kind].tail(120), VALUES[kind]
    for number in range(14):
        some = table.sample(12, seed=seed + number).with_columns((pl.col(value) + number).round())
        yield chance.choice(
            [
                *[some.write_csv()] * 6,
                some.write_csv(separator=";"),
                some.write_json(),
                pl.concat([some, some.head(2)]).write_csv(),
                some.write_csv() + "Total" + "," * (some.width - 1) + "\n",
                some.with_columns(pl.lit(None).alias(value)).write_csv(),
                some.with_columns(pl.lit("many").alias(value)).write_csv(),
                some.write_csv(date_format="%d.%m.%Y") if seed % 2 else "",
                some.with_columns(pl.lit("1.204").alias(value)).write_csv() if seed % 2 else some.write_csv(),
            ]
        ).encode()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["fares", "flights", "flow"])
def test_uploads_that_are_stored_together_get_the_results_that_they_get_one_by_one(tmp_path, kind, seed):
    bodies, outcomes = list(uploads_of(kind, seed)), []
    for name, groups in (("together", [bodies]), ("alone", [[body] for body in bodies])):
        with Installation(tmp_path / name) as wayvane:
            results = [
                r
                for group in groups
                for r in import_together(wayvane.home, KINDS[kind], group, ImportOptions(), UPLOAD)
            ]
            reports = [r.detail if isinstance(r, Problem) else r.model_dump(exclude={"files"}) for r in results]
            outcomes.append((reports, wayvane.home.observations.read(kind).sort(SHAPES[kind].key).rows()))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][1]


def test_a_burst_of_small_imports_is_stored_whole_in_few_transactions(wayvane):
    with wayvane.serving("--no-jobs") as client, ThreadPoolExecutor(40) as senders:
        bodies = (quotes(flight_number=str(number)).write_csv() for number in range(1, 201))
        reports = list(senders.map(lambda body: client.post("/data/fares", content=body, headers=ADMIN).json(), bodies))
    assert [report["added"] for report in reports] == [1] * 200
    assert len(wayvane.home.observations.read("fares")) == 200
    assert wayvane.home.observations.revision().number < 50
