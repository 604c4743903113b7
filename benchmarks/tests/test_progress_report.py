from benchmarks.progress import longest_stand, times_left

LINES = [
    (4.0, "Generating: 0/9 entries, 5% done, 0:01:00 left. Writing (7 tokens)."),
    (14.0, "Generating: 0/9 entries, 6% done, 0:00:30 left. Writing (7 tokens). Nothing has moved for 0:00:10."),
    (24.0, "Generating: 0/9 entries. Writing (8 tokens)."),
    (30.0, "Generating: 9/9 entries, 0.3 a second, in 0:00:28."),
]


def test_a_line_whose_clocks_alone_changed_has_not_moved_on():
    assert longest_stand(LINES, end=33) == 20


def test_a_time_left_is_measured_to_the_works_last_line():
    assert times_left(LINES, end=33) == [(4, 60, 26), (14, 30, 16)]
