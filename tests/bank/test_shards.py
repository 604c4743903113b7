import pytest

from testbed.banks import StandIn, build_bank, rows_of


def words(count):
    return [letter * 3 for letter in "abcdefghijklmnopqrstuvwxyz"[:count]]


class StopsAfterAShard(StandIn):
    def run_shards(self, shards, settings):
        yield from super().run_shards(shards[:1], settings)
        raise KeyboardInterrupt


@pytest.mark.parametrize(("entries", "sizes"), [(10, [10]), (11, [6, 5]), (20, [10, 10]), (21, [10, 10, 1])])
def test_a_job_of_two_shards_is_halved_and_a_resumed_one_is_cut_as_before(tmp_path, entries, sizes):
    calm, stopping, resuming = StandIn(), StopsAfterAShard(), StandIn()
    expected = build_bank(tmp_path / "calm", words(entries), shard_size=10, stand_in=calm)
    assert list(map(len, calm.shards)) == sizes
    with pytest.raises(KeyboardInterrupt):
        build_bank(tmp_path / "bank", words(entries), shard_size=10, stand_in=stopping)
    assert rows_of(build_bank(tmp_path / "bank", words(entries), shard_size=10, stand_in=resuming)) == rows_of(expected)
    assert stopping.shards + resuming.shards == calm.shards
