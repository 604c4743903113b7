import csv
from pathlib import Path

import pytest

from speakeasy_batch.errors import InputError
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.matching import find_spans
from speakeasy_batch.words.varieties import foreign_marks, foreign_words

PAIRS = """
colour/color colourful/colorful neighbours/neighbors centre/center centred/centered theatre/theater
kilometres/kilometers travelled/traveled cancelling/canceling organise/organize organisations/organizations
analysed/analyzed grey/gray catalogue/catalog defence/defense jewellery/jewelry fulfil/fulfill pyjamas/pajamas
cosy/cozy practised/practiced mum/mom maths/math petrol/gasoline nappies/diapers quid/bucks pence/cents
"""


@pytest.mark.parametrize(("british", "american"), [pair.split("/") for pair in PAIRS.split()])
def test_each_of_a_pair_is_a_mark_in_the_other_variety_alone(british, american):
    sentence = f"It says {british} here and {american} there."
    assert foreign_marks(sentence, (), "british") == [american]
    assert foreign_marks(sentence, (), "american") == [british]
    assert american in foreign_words("british") and british in foreign_words("american")


@pytest.mark.parametrize(
    ("sentence", "english", "marks"),
    [
        ("We got a flat tire in the parking lot.", "british", ["flat tire", "parking lot"]),
        ("School starts in the fall.", "british", ["in the fall"]),
        ("I’ve gotten a $20 bill from Mom.", "british", ["gotten", "$", "Mom"]),
        ("What do you do on the weekend?", "british", ["on the weekend"]),
        ("My neighbor's gray-haired dog ran off.", "british", ["neighbor", "gray"]),
        ('Color matters. She said, "Elevators scare me."', "british", ["Color", "Elevators"]),
        ("My flat is behind the car park.", "american", ["My flat", "car park"]),
        ("The nurse gave him a shot and pain pills.", "british", ["nurse gave him a shot", "pain pills"]),
        ("We spent £40 on holiday.", "american", ["£", "on holiday"]),
        ("The tickets cost twelve pounds.", "american", ["pounds"]),
        ("The programme was about tyres and lorries.", "american", ["programme", "tyres", "lorries"]),
    ],
)
def test_marks_come_as_written_and_in_order(sentence, english, marks):
    assert foreign_marks(sentence, (), english) == marks


@pytest.mark.parametrize(
    "sentence",
    [
        "The land is flat, so you won't fall.",
        "Long walks tire me, but practice helps.",
        "Check the gas meter before you store the chips.",
        "This program has a surprise: it can advertise any size of prize.",
        "The baby weighs eight pounds.",
        "I bought two pounds of apples.",
        "I paid a trainer and lost ten pounds.",
        "We read about Pearl Harbor and the Labour Party.",
        "Labor Day comes soon, says Mr. Gray.",
        "He was hurt in the fall from the roof.",
        "",
    ],
)
def test_names_and_shared_senses_are_no_marks(sentence):
    assert foreign_marks(sentence, (), "british") == foreign_marks(sentence, (), "american") == []


def test_the_entry_keeps_its_own_variety_and_excuses_nothing_else():
    sentence = "The colour of my flat is grey."
    for word, marks in [("colour", ["my flat", "grey"]), ("flat", ["colour", "grey"])]:
        assert foreign_marks(sentence, find_spans(sentence, Entry(word)), "american") == marks


def test_the_decoder_avoids_only_words_that_are_always_marks():
    british, american = foreign_words("american"), foreign_words("british")
    assert british.isdisjoint(american)
    assert (british | american).isdisjoint("flat fall check tire meter program practice license store pounds".split())
    for english, words in [("american", british), ("british", american)]:
        assert [word for word in words if foreign_marks(f"Say {word}.", (), english) != [word]] == []


def test_sentences_written_in_a_variety_pass_as_it():
    rows = [
        row
        for path in (Path(__file__).parents[2] / "training_data/briefs").glob("*.tsv")
        for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        if row["english"]
    ]
    marked = [row["sentence"] for row in rows if foreign_marks(row["sentence"], (), row["english"])]
    assert len(rows) > 5000
    assert len(marked) < len(rows) / 200, marked


def test_an_unknown_variety_is_refused():
    with pytest.raises(InputError, match="british or american, not 'welsh'"):
        foreign_marks("Hello.", (), "welsh")
