from concurrent.futures import ThreadPoolExecutor

import pytest

from wayvane.errors import Conflict
from wayvane.store.jobs import MAX_ATTEMPTS

LAPSED = -1


@pytest.fixture
def jobs(on_each_database):
    return on_each_database.home.jobs


def test_a_repeated_request_joins_the_waiting_job_but_not_a_running_one(jobs):
    first = jobs.queue("fares")["id"]
    assert jobs.queue("fares")["id"] == first
    assert jobs.claim(60)["id"] == first
    assert jobs.queue("fares")["id"] != first


def test_no_job_is_claimed_twice(jobs):
    queued = [jobs.queue(f"task {n}")["id"] for n in range(10)]
    with ThreadPoolExecutor(8) as pool:
        claimed = [job["id"] for job in pool.map(jobs.claim, [60] * 30) if job]
    assert sorted(claimed) == queued


def test_a_job_whose_worker_died_is_taken_up_a_bounded_number_of_times(jobs):
    job_id = jobs.queue("fares")["id"]
    assert [jobs.claim(LAPSED)["attempts"] for _ in range(MAX_ATTEMPTS)] == [1, 2, 3]
    assert jobs.claim(60) is None
    assert (jobs.get(job_id)["state"], "died" in jobs.get(job_id)["error"]) == ("failed", True)


def test_a_worker_that_lost_its_lease_can_no_longer_touch_the_job(jobs):
    jobs.queue("fares")
    lost, held = jobs.claim(LAPSED), jobs.claim(60)
    jobs.finish(lost, [], "too late")
    assert (jobs.renew(lost, 60, None, 0), jobs.renew(held, 60, "fitting", 0.5)) == (False, True)
    assert (jobs.get(held["id"])["state"], jobs.get(held["id"])["step"]) == ("running", "fitting")


def test_only_an_open_job_can_be_cancelled(jobs):
    assert jobs.cancel(jobs.queue("fares")["id"])["state"] == "cancelled"
    jobs.queue("fares")
    jobs.finish(job := jobs.claim(60), [], None)
    with pytest.raises(Conflict, match="succeeded"):
        jobs.cancel(job["id"])


def test_a_schedule_queues_once_in_its_period(jobs):
    jobs.queue_if_due("all", 3600)
    jobs.finish(jobs.claim(60), [], None)
    jobs.queue_if_due("all", 3600)
    assert len(jobs.latest(10)) == 1
    jobs.queue_if_due("all", 0)
    assert len(jobs.latest(10)) == 2
