"""The worker on a tiny random model, which never writes a word unless it is pushed or made to."""

import re
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from speakeasy_batch.decoding.cache import Batch
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.messages import Task
from speakeasy_batch.stages.generate.search import Search
from speakeasy_batch.stages.generate.worker import Worker
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.known import KnownWords
from speakeasy_batch.writers.biases import Biases, level_biases
from speakeasy_batch.writers.decoder import DecoderWriter
from speakeasy_batch.writers.openings import OPENINGS, QUESTION_OPENINGS
from speakeasy_batch.writers.vectors import file_vectors
from speakeasy_batch.writers.writer import Draft, Draw
from testbed.tiny_models import tiny_gpt2

END = 50256


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    """Its model chooses evenly among its tokens, but ends about one time in five."""
    folder = tiny_gpt2(tmp_path_factory.mktemp("model"), tie_word_embeddings=False)
    model = AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
    model.transformer.ln_f.weight[0], model.transformer.ln_f.bias[0] = 0, 1
    model.lm_head.weight[END] = torch.eye(32)[0] * 9.5
    model.save_pretrained(folder)
    changes = {"typical_p": 1.0, "prompt": "thesis", "precision": "float32", "rounds": 2, "guarantee": False}
    return Settings.preset("thesis", model=folder, perplexity_model=folder, **changes)


@pytest.fixture(scope="module")
def worker(settings):
    return Worker(settings)


@pytest.fixture(scope="module")
def model(settings):
    return LanguageModel.load(settings.model, "float32", torch.device("cpu"), "thesis")


def texts(drafts):
    return [draft.text for draft in drafts]


@pytest.mark.parametrize("word", ["art", "serendipity", "well-known", "ice cream", "café"])
def test_the_last_round_inserts_the_word_and_says_so(worker, word):
    [outcome] = worker.run([Task(Entry(word), 2)])
    assert (outcome.first_round_drawn, outcome.first_round_with_keyword) == (2, 0)
    assert outcome.sentences
    assert outcome.drawn == 4 == len(outcome.sentences) + outcome.rejected.total()
    for kept in outcome.sentences:
        assert kept.forced
        assert kept.sentence[slice(*kept.spans[0])].lower() == word


@pytest.mark.parametrize("fixed_shapes", [False, True])
@pytest.mark.parametrize(("word", "tokens"), [("art", 1), ("serendipity", 4), ("ice cream", 2), ("a.m.", 4)])
def test_the_guarantee_holds_the_end_back_and_puts_the_word_in_at_the_last_step_with_room(
    settings, model, word, tokens, fixed_shapes
):
    writer = DecoderWriter(model, replace(settings, guarantee=True, max_tokens=12))
    writer.decoder.fixed_shapes = fixed_shapes
    [drafts] = writer.decode([Draw(Entry(word), 6)])
    assert all(draft.forced for draft in drafts)
    assert [model.prompts.tokenizer.decode(draft.tokens[10 - tokens : 10]) for draft in drafts] == [f" {word}"] * 6


def test_a_bank_draws_again_for_a_forced_sentence_and_keeps_it_only_for_want_of_another(worker, settings):
    search = Search(Task(Entry("perch"), 2), replace(settings, guarantee=True, rounds=4))
    forced = [Draft(text, ended=True, forced=True) for text in ("We went and and perch.", "So it is a a perch.")]
    search.receive(forced, worker.assessor)
    assert (search.next_draw(1).count, search.next_draw(1).push) == (2, 2)
    search.receive([Draft("Small birds perch on wires.", ended=True)], worker.assessor)
    assert search.next_draw(2).count == 1
    outcome, _ = search.finish()
    assert [(kept.sentence[:7], kept.forced) for kept in outcome.sentences] == [("Small b", False), ("So it i", True)]
    assert outcome.first_round_with_keyword == 2


def test_without_push_a_word_is_a_shortfall(settings):
    [outcome] = Worker(replace(settings, push=False)).run([Task(Entry("art"), 2)])
    assert (outcome.sentences, outcome.rejected) == ([], {"missing_word": 4})


def test_a_word_too_long_to_write_is_a_shortfall(worker):
    [outcome] = worker.run([Task(Entry("zq" * 50), 1)])
    assert (outcome.sentences, outcome.rejected) == ([], {"missing_word": 1, "cut_off": 1})


def test_a_banned_sentence_does_not_come_back(worker):
    [first] = worker.run([Task(Entry("art"), 2)])
    [second] = worker.run([Task(Entry("art"), 2, banned=(first.sentences[0].sentence.upper(),))])
    assert second.rejected["banned"] == 1
    assert [kept.sentence for kept in second.sentences] == [kept.sentence for kept in first.sentences[1:]]


def test_k2t_stops_once_the_word_is_out_and_a_lambda_past_the_cap_is_forced(settings, model):
    [drafts] = DecoderWriter(model, replace(settings, k2t_lambda=60.0)).write([Draw(Entry("art"), 8)])
    assert [draft.text.lower().split()[0][:3] for draft in drafts] == ["art"] * 8
    assert all(draft.forced for draft in drafts)
    assert sum(draft.text.lower().split().count("art") for draft in drafts) <= 12  # 240 if it stayed on


def test_draws_depend_on_the_seed_and_not_on_the_batch(settings, model):
    art, other = Draw(Entry("art"), 3), Draw(Entry("a longer entry"), 4)
    writer = DecoderWriter(model, settings)
    alone = texts(writer.write([art])[0])
    assert len(set(alone)) > 1
    assert texts(writer.write([other, art])[1]) == alone
    assert texts(DecoderWriter(model, replace(settings, seed=1, batch_size=2)).write([art])[0]) != alone


def test_out_of_memory_halves_the_batch(worker, monkeypatch):
    wanted = worker.run([Task(Entry("art"), 8)])
    sizes = []

    def small_only(model, prefix, prompts, owners, *rest):
        sizes.append(len(owners))
        if len(owners) > 2:
            raise torch.OutOfMemoryError
        return Batch(model, prefix, prompts, owners, *rest)

    monkeypatch.setattr("speakeasy_batch.decoding.loop.Batch", small_only)
    monkeypatch.setattr(worker.writer.decoder, "batch_size", 0)
    [outcome] = worker.run([Task(Entry("art"), 8)])
    assert sizes[:3] == [8, 4, 2]
    assert [kept.sentence for kept in outcome.sentences] == [kept.sentence for kept in wanted[0].sentences]


def test_perplexity_is_transformers_own_whatever_the_batch(settings, worker):
    sentences = ["The cat sat.", "A cat ran up the tall tree by the gate.", "My cat ate."]
    together = worker.assessor.assess([(Entry("cat"), sentence) for sentence in sentences])
    reference, tokenizer = (
        AutoModelForCausalLM.from_pretrained(settings.model),
        AutoTokenizer.from_pretrained(settings.model),
    )
    for sentence, scored in zip(sentences, together, strict=True):
        ids = torch.tensor([[END, *tokenizer.encode(sentence)]])
        assert scored.perplexity == pytest.approx(reference(ids, labels=ids).loss.exp().item(), rel=1e-4)
        assert worker.assessor.assess([(Entry("cat"), sentence)])[0].perplexity == pytest.approx(scored.perplexity)


def test_steering_penalises_hard_words_and_not_names():
    biases = level_biases([" dog", " ubiquitous", " Ubiquitous", "ubiquitous"], 2.0)
    assert biases["A1"].tolist() == [0, -6, 0, 0]
    assert biases["C2"].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", b"cat 3 4\ndog 0 2\n"),
        ("word2vec.txt", b"2 2\r\ncat 3 4\r\ndog 0 2\r\n"),
        ("word2vec.bin", b"2 2\ncat \0\0\x40\x40\0\0\x80\x40dog \0\0\0\0\0\0\0\x40"),
    ],
)
def test_vector_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = file_vectors(str(tmp_path / name), [" Cat", "dog", " emu"])
    torch.testing.assert_close(vectors.tokens.read()[0], torch.tensor([[0.6, 0.8], [0, 1], [0, 0]]))
    assert vectors.of_word("cat dog").tolist() == pytest.approx([0.3, 0.9])


@pytest.mark.parametrize("content", [b"", b"these are not numbers\n", b"\xff\xfe\x00\x01"])
def test_a_file_that_is_not_vectors(tmp_path, content):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"vectors\.txt"):
        file_vectors(str(tmp_path / "vectors.txt"), ["cat"])


def test_a_cued_draw_starts_with_words_for_its_part_of_speech(worker):
    entry = Entry("perch", "VERB")
    cued, inserted = worker.writer.write([Draw(entry, 4, cue_pos=True), Draw(entry, 4, insert=True, cue_pos=True)])
    assert all(draft.text.startswith(OPENINGS["VERB"]) and not draft.forced for draft in cued)
    with_word = tuple(f"{opening} perch" for opening in OPENINGS["VERB"])
    assert all(draft.text.startswith(with_word) and draft.forced for draft in inserted)
    assert len({draft.text.partition("perch")[0] for draft in inserted}) == 4


@pytest.mark.parametrize(("verdict", "cued"), [("wrong_pos", [False, False, True, True]), ("unsafe", [False] * 4)])
def test_only_the_wrong_part_of_speech_brings_cues(worker, settings, verdict, cued):
    search, draws = Search(Task(Entry("perch", "NOUN"), 1), replace(settings, rounds=4)), []
    for round_number in range(4):
        draws.append(search.next_draw(round_number))
        draft = Draft(text=f"Birds perch on {round_number + 2} wires.", ended=True)
        [candidate] = search.receive([draft], worker.assessor)
        candidate.assessment.rejected = verdict
    assert [draw.cue_pos for draw in draws] == cued
    assert [draw.insert for draw in draws] == [False, False, False, cued[-1]]


@pytest.mark.parametrize(("doubtful", "cued"), [(True, [False, False, True]), (False, [False])])
def test_doubtful_uses_get_one_cued_round_and_then_stand(worker, settings, doubtful, cued):
    search, draws = Search(Task(Entry("perch", "NOUN"), 1), replace(settings, rounds=6, ranking=True)), []
    while draw := search.next_draw(len(draws)):
        draws.append(draw)
        [candidate] = search.receive(
            [Draft(text=f"Birds perch on {len(draws) + 1} wires.", ended=True)], worker.assessor
        )
        candidate.assessment.quality, candidate.doubtful_pos = 0.9, doubtful
    assert [draw.cue_pos for draw in draws] == cued
    assert len(search.finish()[0].sentences) == 1


@pytest.mark.parametrize(
    ("last", "wanted"), [("Hens perch on a pole.", ("statement", 1)), ("Do hens perch on a pole?", None)]
)
def test_sentences_of_one_kind_get_rounds_that_open_with_another(worker, settings, model, last, wanted):
    settings = replace(settings, rounds=6, ranking=True)
    search = Search(Task(Entry("perch"), 3), settings)
    assert search.next_draw(0).unlike == "statement"
    assert Search(Task(Entry("perch"), 2), settings).next_draw(0).unlike == ""
    drafts = [Draft(text, ended=True) for text in ("Small birds perch on wires.", "Old owls perch in barns.", last)]
    for candidate in search.receive(drafts, worker.assessor):
        candidate.assessment.quality = 0.9
    draw = search.next_draw(1)
    assert (draw and (draw.unlike, draw.count)) == wanted
    assert bool(search.next_draw(2)) == bool(wanted)
    assert search.next_draw(3) is None
    if draw:
        [written] = DecoderWriter(model, settings).decode([replace(draw, count=5)])
        firsts = [model.prompts.tokenizer.decode(draft.tokens[0]).strip() for draft in written]
        assert [first in QUESTION_OPENINGS for first in firsts] == [True] * 3 + [False] * 2


def test_later_drafts_are_kept_from_a_settled_opening_and_abandoned_ones_are_counted(worker, settings):
    search = Search(Task(Entry("perch"), 3), replace(settings, rounds=6, ranking=True))
    assert search.next_draw(0).taken_openings == ()
    texts = ["Yes, small birds perch on wires.", "Old owls perch in the barn at night."]
    good, weak = search.receive([Draft(text=text, ended=True) for text in texts], worker.assessor)
    good.assessment.quality, weak.assessment.quality = 0.9, 0.5
    assert search.next_draw(1).taken_openings == ("Yes, small",)
    assert search.next_draw(4).taken_openings == ()  # by then a repeated opening beats a shortfall
    assert [search.next_draw(number).impatient for number in (2, 3)] == [True, False]
    abandoned = [Draft(text, abandoned=True) for text in ("The bird perched", "Birds perch on and on and")]
    assert search.receive(abandoned, worker.assessor) == []
    outcome, _ = search.finish()
    assert (outcome.drawn, len(outcome.sentences), outcome.rejected) == (4, 2, {"missing_word": 1, "cut_off": 1})


def test_known_words_and_the_variety_take_from_the_tokens_that_start_other_words():
    pieces = [" cats", " dog", " Dog", "dog", " harp", " color", " colour", " $", "."]
    known = KnownWords.of(["cat", "harpsichord", "colour"], [Entry("dog", unit=1)])
    biases = Biases(pieces, Settings(english="british", known_steering=2, level_steering=0), known, torch.device("cpu"))
    assert biases.of(Entry("x", unit=1), 1).clamp_min(-99).tolist() == [0, -2, 0, 0, 0, -99, 0, -99, 0]
    assert biases.of(Entry("x", unit=1), 3)[1] == -6
    assert biases.of(Entry("x", unit=2), 1)[1] == 0


def test_with_hard_steering_the_decoder_starts_no_unknown_word_but_the_entry(settings, model):
    def lower_case_starts(known):
        writer = DecoderWriter(model, replace(settings, known_steering=100.0), known)
        [drafts] = writer.decode([Draw(Entry("art"), 100)])
        pieces = {writer.decoder.vocabulary.pieces[token] for draft in drafts for token in draft.tokens}
        return {piece[1:] for piece in pieces if re.fullmatch(" [a-z]+", piece)}

    known = KnownWords.of(["cat"])
    assert len(lower_case_starts(None)) > 50
    assert not known.new_words(" ".join(lower_case_starts(known)), (), Entry("art"))


def test_a_sentence_with_a_new_word_is_tried_again_harder_and_then_stands(worker, settings):
    known, draws = KnownWords.of(["bird"]), []
    search = Search(Task(Entry("perch"), 1), replace(settings, rounds=6), known)
    while draw := search.next_draw(len(draws)):
        draws.append(draw)
        search.receive([Draft(text=f"Birds perch on {len(draws) + 1} wires.", ended=True)], worker.assessor)
    assert [draw.plainness for draw in draws] == [1, 2, 3]
    assert len(search.finish()[0].sentences) == 1


@pytest.mark.parametrize(
    ("floor", "counts", "kept"), [(None, [2, 1, 1, 1], [0.9]), (0.2, [2, 1], [0.9, 0.3]), (0.95, [2, 2, 2, 2], [])]
)
def test_below_the_floor_an_entry_draws_again_and_then_falls_short(worker, settings, floor, counts, kept):
    search = Search(Task(Entry("perch"), 2), replace(settings, rounds=4, ranking=True, min_quality=floor))
    texts = iter(f"{number} birds perch there." for number in range(2, 20))
    qualities, draws = iter([0.9, *[0.3] * 9]), []
    while len(draws) < 4 and (draw := search.next_draw(len(draws))):
        draws.append(draw)
        for candidate in search.receive([Draft(next(texts), True) for _ in range(draw.count)], worker.assessor):
            candidate.assessment.quality = next(qualities)
    outcome, _ = search.finish()
    assert [draw.count for draw in draws] == counts
    assert [sentence.quality for sentence in outcome.sentences] == kept
    assert outcome.rejected["low_quality"] == (0 if floor == 0.2 else sum(counts) - len(kept))
