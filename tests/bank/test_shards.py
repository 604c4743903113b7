import random

import pytest

from speakeasy_batch.stages.generate.messages import Task
from speakeasy_batch.stages.generate.plan import Job, shards_of
from speakeasy_batch.words.entry import Entry


def jobs(count):
    return [Job(str(number), Task(Entry(f"word{number}"), 3)) for number in range(count)]


@pytest.mark.parametrize(("entries", "sizes"), [(0, []), (50, [50]), (51, [26, 25]), (101, [34, 34, 33])])
def test_no_worker_is_left_with_a_scrap(entries, sizes):
    assert list(map(len, shards_of(jobs(entries), 50))) == sizes


def test_a_resumed_run_has_the_shards_that_were_left():
    chance = random.Random(0)
    for _ in range(300):
        planned, size = jobs(chance.randint(1, 90)), chance.randint(1, 20)
        shards = shards_of(planned, size)
        assert [task for shard in shards for task in shard] == [job.task for job in planned]
        assert max(map(len, shards)) <= size
        left = [shard for shard in shards if chance.random() < 0.6]
        assert shards_of([Job("", task) for shard in left for task in shard], size) == left
