"""Each quick way to decode against the plain one, with the real GPT-2 adapter."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest
import torch

from speakeasy_batch.decoding import k2t
from speakeasy_batch.decoding.cache import Batch, Prefix, bytes_a_token
from speakeasy_batch.decoding.tiles import TileStore
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.quality.selection import opening_of
from speakeasy_batch.settings import Settings
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.matching import find_spans
from speakeasy_batch.writers.decoder import DecoderWriter
from speakeasy_batch.writers.vectors import model_vectors
from speakeasy_batch.writers.writer import Draw
from testbed.kernels import KERNELS, use_kernels

CPU = torch.device("cpu")
SETTINGS = Settings.preset("thesis", level_steering=1.0, max_tokens=16)
SENTENCES = {
    "bridge": "We walked across the old bridge to reach the market.",
    "borrow": "May I borrow your pen for a minute, or do you need it?",
    "generous": "Her generous uncle paid for everyone's dinner last night.",
    "rarely": "It rarely snows here, even in the middle of winter.",
}
DRAWS = [
    Draw(Entry("river", "NOUN", "A1"), 5),
    Draw(
        Entry("serendipity", "NOUN", "C2"), 3, push=4.0, taken_openings=("The serendipity",), brief=True, impatient=True
    ),
    Draw(Entry("quaint", "ADJ"), 2, insert=True, cue_pos=True),
]


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    """So that these few rows fill several, and a CPU runs few empty lanes."""
    monkeypatch.setattr("speakeasy_batch.decoding.tiles.TILE_ROWS", 4)


@pytest.fixture(scope="module")
def exact():
    return LanguageModel.load(SETTINGS.model, "float32", CPU)


@torch.inference_mode()
def stepwise_log_probs(model, fixed_shapes=False):
    prompts = [model.prompts.prompt(Entry(word)) for word in SENTENCES]
    written = torch.tensor([model.prompts.completion(sentence)[:10] for sentence in SENTENCES.values()])
    prefix = Prefix.read(model.transformer, prompts[0][:1])
    start = TileStore(model.transformer).start if fixed_shapes else partial(Batch, model.transformer)
    batch = start(prefix, [prompt[1:] for prompt in prompts], range(4), 10)
    rows = []
    for tokens in written.T:
        rows.append(batch.logits[batch.source].float().log_softmax(-1))
        batch.step(tokens)
    return torch.cat(rows)


@pytest.mark.parametrize(
    ("precision", "kernels", "fixed_shapes"),
    [
        *(("int8", kernels, False) for kernels in KERNELS),
        ("bfloat16", KERNELS[0], False),
        ("bfloat16", KERNELS[0], True),
        ("float16", KERNELS[0], True),
    ],
)
def test_each_precision_stays_near_float32(exact, precision, kernels, fixed_shapes, monkeypatch):
    use_kernels(kernels, monkeypatch)
    fast = stepwise_log_probs(LanguageModel.load(SETTINGS.model, precision, CPU), fixed_shapes)
    divergence = (fast.exp() * (fast - stepwise_log_probs(exact))).sum(-1).mean()
    assert 0 < divergence < 0.02


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_k2t_similarities_stay_near_the_cosines(exact, precision):
    vectors = model_vectors(exact.transformer.embeddings, exact.prompts.encode)
    words = torch.stack([vectors.of_word(word) for word in ("bridge", "serendipity")])
    cosines = torch.stack([torch.cosine_similarity(word, vectors.tokens.read()[0]) for word in words]).clamp_min(0)
    torch.testing.assert_close(k2t.Similarity(vectors.tokens, precision, CPU)(words), cosines, atol=0.01, rtol=0)


def test_the_gpus_loop_writes_what_the_cpus_does(exact):
    writer = DecoderWriter(exact, SETTINGS, keep_states=True)
    draws = [*DRAWS, Draw(Entry("make up one's mind"), 2, push=8.0), Draw(Entry("n't"), 4, impatient=True)]
    shrinking = [draft for drafts in writer.decode(draws) for draft in drafts]
    writer.decoder.fixed_shapes = True
    fixed = [draft for drafts in writer.decode(draws) for draft in drafts]
    assert len({len(draft.tokens) for draft in fixed}) > 2  # so rows did end at different steps
    # No route spells these, so only the test of their text kept the guarantee from adding the word again.
    assert any(re.search(r"\wn't", draft.text) and not draft.forced for draft in fixed[-4:])
    for one, other in zip(fixed, shrinking, strict=True):
        assert replace(one, states=None, log_prob=None) == replace(other, states=None, log_prob=None)
        if one.ended:
            torch.testing.assert_close(one.states, other.states, atol=5e-3, rtol=0)


@pytest.mark.parametrize("slots", [1, 40])
def test_a_full_cache_delays_rows_and_changes_no_sentence(exact, slots, monkeypatch):
    settings = replace(SETTINGS, batch_size=10)
    roomy, answers, make_room = DecoderWriter(exact, settings).decode(DRAWS), [], Batch.make_room
    monkeypatch.setattr("speakeasy_batch.decoding.loop.CPU_CACHE_BYTES", slots * bytes_a_token(exact.transformer))
    monkeypatch.setattr(Batch, "make_room", lambda batch: answers.append(make_room(batch)) or answers[-1])
    assert DecoderWriter(exact, settings).decode(DRAWS) == roomy
    assert not all(answers)


@pytest.mark.parametrize("fixed_shapes", [False, True])
def test_a_doomed_draft_stops_where_its_text_shows_it_and_the_rest_are_untouched(exact, fixed_shapes):
    writer = DecoderWriter(exact, Settings.preset("thesis", guarantee=False, gates=["giveaway"]))
    writer.decoder.fixed_shapes = fixed_shapes
    draw = Draw(
        Entry("decide", "VERB"), 40
    )  # "Decide" has two tokens, so it is due by the 10th, and the end by the 20th
    [whole], [drafts] = writer.decode([draw]), writer.decode([replace(draw, impatient=True, brief=True)])
    reasons = set()
    for full, draft in zip(whole, drafts, strict=True):
        words = [exact.prompts.tokenizer.decode(token).strip().lower() for token in full.tokens]
        comes = words.index("decide") + 1 if "decide" in words else 99
        other = next((at for at, word in enumerate(words, 1) if word in ("decided", "decides", "deciding")), 99)
        stops = {"form": other if other < comes else 99, "late": 10 if comes > 10 else 99, "long": 20}
        reason, stop = min(stops.items(), key=lambda item: item[1])
        if stop < len(full.tokens):
            assert (draft.tokens, draft.abandoned, draft.ended) == (full.tokens[:stop], True, False)
            reasons.add(reason)
        else:
            assert draft == full
            reasons.add("kept")
    assert {"form", "late", "kept"} <= reasons
    be = Draw(Entry("be", "VERB"), 1, impatient=True)
    assert writer._request(be).limits.spoilers is None  # "It is going to be cold" gives nothing away


@pytest.mark.parametrize("fixed_shapes", [False, True])
def test_no_draft_has_a_taken_opening_and_the_rest_are_untouched(exact, fixed_shapes):
    writer = DecoderWriter(exact, replace(SETTINGS, max_tokens=8, guarantee=False))
    writer.decoder.fixed_shapes = fixed_shapes
    draw = Draw(Entry("river"), 16)
    [whole] = writer.decode([draw])
    [(taken, _)] = Counter(opening_of(draft.text) for draft in whole).most_common(1)
    [drafts] = writer.decode([replace(draw, taken_openings=(taken, "Unheard-of openings"))])
    for full, draft in zip(whole, drafts, strict=True):
        assert opening_of(draft.text) != taken
        assert draft == full or full.text.split()[0] == taken.split()[0]


def test_the_guarantee_changes_only_the_drafts_that_it_marks(exact):
    draws = [Draw(Entry(word), 8) for word in ("whereas", "policy", "river", "'ll")]
    settings = Settings.preset("thesis")
    with_it, without = (DecoderWriter(exact, replace(settings, guarantee=on)).decode(draws) for on in (True, False))
    for draw, new_drafts, old_drafts in zip(draws, with_it, without, strict=True):
        for new, old in zip(new_drafts, old_drafts, strict=True):
            assert find_spans(new.text, draw.entry, inflect=False)
            assert new.forced == (not find_spans(old.text, draw.entry, inflect=False))
            assert new.forced or new == old
    assert 0 < sum(draft.forced for drafts in with_it for draft in drafts) < 28
