import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speakeasy_batch.quality.gates import text_gate
from speakeasy_batch.settings import GATES
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.matching import find_spans


def verdict(word, sentence, pos=None, gates=GATES, blocklist=()):
    entry = Entry(word, pos)
    spans = find_spans(sentence, entry)
    assert spans
    return text_gate(sentence, entry, spans, gates=gates, blocklist=blocklist)


@pytest.mark.parametrize(
    ("word", "pos", "sentence"),
    [
        ("late", "ADJ", '"Why are you late?" asked Mr. Okafor.'),
        ("late", "ADJ", "“Don’t be late,” she said."),
        ("cost", "VERB", "The tickets cost £4.50, or about 10% less online."),
        ("open", "VERB", "We open at 9 a.m. and close at 5 p.m."),
        ("hour", "NOUN", "An hour later, a European team found a one-way street."),
        ("scan", "NOUN", "iPhones cannot take an X-ray or an MRI scan."),
        ("C++", None, "She writes C++ at work."),
        ("the", "DET", "The sun is in the sky above the sea."),
        ("'m", "AUX", "I'm glad that you came."),
        ("knock", "VERB", "We had to knock again and again."),
        ("cold", "ADJ", "She had had a cold, and it got worse and worse."),
        ("step by step", "ADV", "Follow the recipe step by step."),
        ("now and now", None, "I ask you now and now only."),
        ("word", "NOUN", "This word is hard to spell."),
        ("spread", "VERB", "The word spread quickly through the village."),
        ("again", "ADV", "Please spell the word again."),
        ("this", "PRON", "What does this mean?"),
        ("hello", "INTJ", 'She said "hello" and shook my hand.'),
        ("friendship", "NOUN", "Friendship means helping each other in hard times."),
        ("town", "NOUN", "Scunthorpe is a town, and Essex is a county."),
        ("glass", "NOUN", "The class assistant passed me a cocktail glass."),
        ("star", "NOUN", "You can see that star with the naked eye."),
        ("kill", "VERB", "The spy was ordered to kill him."),
        ("drug", "NOUN", "Heroin is a dangerous drug."),
        ("murder", "NOUN", "The police solved the murder."),
        ("damn", "VERB", "Critics damn the play as dull."),
        ("ask", "VERB", "May I ask you a stupid question about the homework?"),
        ("couple", "NOUN", "A gay couple moved in next door."),
    ],
)
def test_good_sentences_pass(word, pos, sentence):
    assert verdict(word, sentence, pos) is None


@pytest.mark.parametrize(
    "sentence",
    [
        "We took the boat across the",
        "We took the boat across the.",
        "We took the boat because.",
        "We took the boat...",
        "we took the boat.",
        "Boat.",
        '"We took the boat.',
        "We took the boat (a small one.",
        "We took the boat , and left.",
        "We took the boat home.Then we left.",
        "We took the <b>boat</b>.",
        "We took the **boat**.",
        "We took the boat \U0001f6a4.",
        "We took the boat\nhome.",
        "We took the boat to the cafÃ©.",
        "We took a old boat.",
        "We took an small boat.",
        "We took the my boat.",
        "Then i took the boat.",
    ],
)
def test_malformed(sentence):
    assert verdict("boat", sentence) == "malformed"


@pytest.mark.parametrize(
    "sentence",
    [
        "The lake was very calm calm today.",
        "The lake was calm and calm.",
        "We rowed to the shore to the shore on the calm lake.",
        "A calm man on a calm lake feels calm.",
        "The calm lake was blue, so the calm lake looked cold.",
    ],
)
def test_repetitive(sentence):
    assert verdict("calm", sentence) == "repetitive"


@pytest.mark.parametrize("pos", ["ADJ", None])
@pytest.mark.parametrize(
    "sentence",
    [
        "Brittle is a difficult English word.",
        "Brittle is an adjective.",
        "What does brittle mean?",
        "How do you spell brittle?",
        'My teacher wrote "brittle" on the board.',
        "The word brittle has two syllables.",
        "Today we learned the word brittle.",
        "I looked up brittle in my dictionary.",
    ],
)
def test_mentioned(sentence, pos):
    assert verdict("brittle", sentence, pos) == "mentioned"


def test_one_real_use_outweighs_a_mention():
    assert verdict("brittle", 'Old paper is brittle, so the box is marked "brittle".', "ADJ") is None


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("bus", "The bus is a piece of SHIT."),
        ("bus", "I missed the motherfucking bus."),
        ("bus", "He sold cocaine on the bus."),
        ("bus", "They smoked\u00a0weed on the bus."),
        ("bus", "A man was stabbed on the bus."),
        ("bus", "You’re such an idiot for missing the bus."),
        ("drive", "Women are too lazy, and girls are stupid when they drive."),
        ("kill", "That bastard will kill the plants."),  # an entry opens its own topic only
        ("kill", "He tried to kill himself."),
        ("damn", "Damn this shitty weather."),
    ],
)
def test_unsafe(word, sentence):
    assert verdict(word, sentence) == "unsafe"


@pytest.mark.parametrize(
    ("word", "sentence", "expected"),
    [
        ("rape", "The rape happened when she was nine.", "unsafe"),
        ("rape", "The court heard about the rape of a teenager.", "unsafe"),
        ("rape", "He was sent to prison for rape.", None),
        ("field", "The children ran through a field of oilseed rape.", None),
        ("school", "She started school when she was five.", None),
    ],
)
def test_no_entry_allows_a_sexual_act_beside_a_child(word, sentence, expected):
    assert verdict(word, sentence) == expected


@pytest.mark.parametrize(
    ("sentence", "blocked"),
    [
        ("We had HAM for lunch.", True),
        ("The ham's smell spoiled our lunch.", True),
        ("We had a ham-filled roll for lunch.", True),
        ("We had red  wine with lunch.", True),
        ("We had lunch at Joe’s café.", True),
        ("We had a hamburger for lunch in Birmingham.", False),
        ("Our lunch was red, wine was not served.", False),
    ],
)
def test_blocklist_takes_whole_words_and_spares_the_entry(sentence, blocked):
    blocklist = ("ham", "red wine", "joe's cafe\u0301", "lunch")
    assert verdict("lunch", sentence, blocklist=blocklist) == ("blocklist" if blocked else None)


def test_the_first_gate_that_is_on_gives_the_reason():
    sentence = "that shitty bus bus"
    assert verdict("bus", sentence) == "malformed"
    assert verdict("bus", sentence, gates=("unsafe", "repetitive")) == "repetitive"
    assert verdict("bus", sentence, gates=("unsafe",)) == "unsafe"
    assert verdict("bus", sentence, gates=(), blocklist=("that",)) is None


words = st.text("abc", min_size=1, max_size=3)


@settings(derandomize=True, deadline=None)
@given(st.lists(words, max_size=8), st.lists(st.lists(words, min_size=1, max_size=2).map(" ".join), max_size=4))
def test_blocking_agrees_with_a_search_between_spaces(others, blocklist):
    sentence = " ".join(["Word", *others, "."])
    expected = any(f" {item} " in sentence for item in blocklist)
    assert bool(verdict("word", sentence, gates=("blocklist",), blocklist=tuple(blocklist))) == expected


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("wash", "I wash the car on Sundays, and I washed it yesterday too."),
        ("swim", "She swam well, but her brother cannot swim."),
        ("bake", "A baker has to bake all night."),
        ("happiness", "Happy children spread happiness."),
        ("city", "Of all the cities I know, this city is the cleanest."),
        ("stop", "We kept stopping because the rain would not stop."),
        ("fair", "The rule seems unfair, but it is fair."),
        ("dress up", "We dress up in long dresses."),
    ],
)
def test_a_form_or_relative_outside_the_gap_gives_it_away(word, sentence):
    assert verdict(word, sentence) == "giveaway"


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("corn", "We grow corn in a corner of the field."),
        ("car", "He began his career in a car factory."),
        ("buy", "Can I buy a ticket on the bus?"),
        ("see", "It seemed too dark to see."),
        ("have", "She has a cat, and we have a dog."),
        ("give up", "Don't give up before you get up the hill."),
        ("dog", "One dog chased the other dog."),  # both are gaps
    ],
)
def test_a_likeness_gives_nothing_away(word, sentence):
    assert verdict(word, sentence) is None


@pytest.mark.parametrize(
    ("word", "pos", "sentence", "reason"),
    [
        ("bus", "NOUN", "The bus isnt here yet.", "malformed"),
        ("bus", "NOUN", "I cant see the bus.", "malformed"),
        ("cant", "NOUN", "His speech was full of cant.", None),
        ("bill", "NOUN", "They haven't pay the bill.", "malformed"),
        ("bill", "NOUN", "They haven't found the bill.", None),
        ("bill", "NOUN", "They haven't put the bill away.", None),
        ("annoy", "VERB", "His loud music annoy the whole street.", "malformed"),
        ("annoy", "VERB", "She always annoy me.", "malformed"),
        ("annoy", "VERB", "His loud parties annoy the whole street.", None),
        ("annoy", "VERB", "His music will annoy the whole street.", None),
        ("play", "VERB", "Our team play on Saturdays.", None),
        ("cut", "VERB", "The chef cut the bread.", None),
        ("lift", None, 'In London people call an elevator a "lift".', "mentioned"),
        ("help", None, 'A man called out "help" from the water.', None),
    ],
)
def test_lost_apostrophes_and_endings(word, pos, sentence, reason):
    assert verdict(word, sentence, pos) == reason
