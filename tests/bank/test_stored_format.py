"""format_1/ is a bank as format 1 wrote it. Every later version must read it, so never write it again."""

from pathlib import Path

from speakeasy_batch.bank import open_bank


def test_a_bank_of_format_1_reads():
    bank = open_bank(Path(__file__).parent / "format_1")
    assert bank.sentences["id", "sentence", "status", "slot", "run", "reviewer", "Spanish"].rows() == [
        ("sc5ac2e666d8c450e", "The harbour is calm today.", "approved", 1, 1, "editor", "puerto"),
        ("sb15027b0a886a406", "Fog hid the harbour.", "pending", 2, 2, None, "puerto"),
        ("s93a121d044ecf70d", "A harbour eats soup.", "rejected", 2, 1, "editor", "puerto"),
    ]
    assert bank.words["key", "wanted", "kept"].rows() == [("k1", 3, 2), ("k2", 3, 0)]
    assert bank.slots["slot"].to_list() == [1, 2, 3]
