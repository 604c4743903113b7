"""The writer that runs our own decoder: it turns an entry into a prompt, a keyword and seeds."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import replace

import torch

from speakeasy_batch.decoding.general import decoder_for
from speakeasy_batch.decoding.keywords import Keyword, Route
from speakeasy_batch.decoding.requests import Decoded, Decoding, Request
from speakeasy_batch.decoding.sampling import Sampling
from speakeasy_batch.decoding.thrift import Limits
from speakeasy_batch.decoding.vocabulary import Vocabulary
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.progress import say
from speakeasy_batch.settings import Settings
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.forms import surface_forms
from speakeasy_batch.words.function_words import FUNCTION_WORDS
from speakeasy_batch.words.known import KnownWords
from speakeasy_batch.words.matching import CLITICS, find_spans
from speakeasy_batch.words.phrasal import is_separable
from speakeasy_batch.writers.biases import Biases
from speakeasy_batch.writers.openings import OPENINGS, QUESTION_OPENINGS, STATEMENT_OPENINGS
from speakeasy_batch.writers.vectors import file_vectors, model_vectors
from speakeasy_batch.writers.writer import Draft, Draw

MAX_FORMS = 16
CUED_DRAFTS = 3  # of a round, toward another kind of sentence
# Shares of `max_tokens` or of its default, besides the word's own. A draft that passes these is hardly ever kept.
WORD_BY, END_BY = 0.27, 0.6
SLOT_TOKENS = 4  # for what may stand inside a phrase


class DecoderWriter:
    def __init__(
        self, model: LanguageModel, settings: Settings, known: KnownWords | None = None, *, keep_states: bool = False
    ) -> None:
        self._settings, self._prompts = settings, model.prompts
        transformer = model.transformer
        vocabulary = Vocabulary(model.prompts.tokenizer, len(transformer.embeddings), transformer.device)
        if settings.vectors:
            vectors = file_vectors(settings.vectors, vocabulary.pieces)
        else:
            vectors = model_vectors(transformer.embeddings, model.prompts.encode, transformer.prepared)
        self._vector_of = vectors.of_word
        options = decoding_options(settings, keep_states)
        self.decoder = decoder_for(transformer, vocabulary, vectors.tokens, options, settings.batch_size)
        self._biases = Biases(vocabulary.pieces, settings, known, transformer.device)

    def write(self, draws: Sequence[Draw]) -> list[list[Draft]]:
        return [
            [
                Draft(one.text, one.ended, one.forced, one.abandoned, one.states, log_prob=one.log_prob)
                for one in decoded
            ]
            for decoded in self.decode(draws)
        ]

    def retune(self, settings: Settings) -> None:
        self.decoder.options = decoding_options(settings, self.decoder.options.keep_states)

    def decode(self, draws: Sequence[Draw]) -> list[list[Decoded]]:
        """The drafts with their tokens. When memory runs out, it goes on with smaller batches."""
        decoder, requests = self.decoder, list(map(self._request, draws))
        while True:
            try:
                return decoder.decode(requests)
            except (RuntimeError, MemoryError) as error:
                if not _is_out_of_memory(error) or decoder.last_batch_rows <= 1:
                    raise
            decoder.batch_size = decoder.last_batch_rows // 2
            say(f"Out of memory. Going on with batches of {decoder.batch_size}.")
            torch.cuda.empty_cache()

    def _request(self, draw: Draw) -> Request:
        entry, settings = draw.entry, self._settings
        keys = (f"{settings.seed}/{entry.id}/{draw.key}/{index}" for index in range(draw.count))
        seeds = [int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest()) for key in keys]
        bias = self._biases.of(entry, draw.plainness)
        openings = self._openings(draw, random.Random(seeds[0]))
        prompt, keyword = self._prompts.prompt(entry), self._keyword(entry)
        return Request(
            prompt,
            keyword,
            seeds,
            push=draw.push,
            insert=draw.insert,
            bias=bias,
            openings=openings,
            limits=self._limits(draw, keyword),
        )

    def _limits(self, draw: Draw, keyword: Keyword) -> Limits | None:
        if not (draw.taken_openings or draw.impatient or draw.brief):
            return None
        steps, is_loose = max(self._settings.max_tokens, Settings.max_tokens), keyword.is_in is not None
        own = max(len(route.tokens) for route in keyword.routes) + SLOT_TOKENS * is_loose
        limits = Limits(taken_openings=tuple(map(self._opening_tokens, draw.taken_openings)))
        if draw.brief:
            limits = replace(limits, end_by=round(END_BY * steps) + own)
        if draw.impatient:
            can_spoil = "giveaway" in self._settings.gates and draw.entry.word.lower() not in FUNCTION_WORDS
            spoilers = self._spoilers(draw.entry) if can_spoil and not is_loose else None
            limits = replace(limits, word_by=round(WORD_BY * steps) + own, spoilers=spoilers)
        return limits

    def _opening_tokens(self, opening: str) -> tuple[int, ...]:
        """As far as the first token of its last word, since barring a later one would leave half a word."""
        before = opening.rpartition(" ")[0]
        return tuple(self._prompts.completion(opening)[: len(self._prompts.completion(before))])

    def _spoilers(self, entry: Entry) -> tuple[int, ...]:
        """Forms of one token that do not count as the word. Beside it, they would give it away."""
        harmless = {*surface_forms(entry, inflect=self._settings.inflect), *FUNCTION_WORDS}
        others = (
            self._prompts.encode(f" {form}") for form in surface_forms(entry, inflect=True) if form not in harmless
        )
        return tuple(tokens[0] for tokens in others if len(tokens) == 1)

    def _openings(self, draw: Draw, chance: random.Random) -> list[list[int]]:
        if draw.unlike and not draw.cue_pos:
            others = chance.sample(STATEMENT_OPENINGS if draw.unlike == "question" else QUESTION_OPENINGS, CUED_DRAFTS)
            return [self._prompts.completion(cue)[:-1] for cue in others] + [[]] * draw.count
        cues = OPENINGS.get(draw.entry.pos or "", ()) if draw.cue_pos else ()
        word = f" {surface_forms(draw.entry, inflect=False)[0]}" if draw.insert else ""
        return [self._prompts.completion(cue + word)[:-1] for cue in chance.sample(cues, len(cues))]

    def _keyword(self, entry: Entry) -> Keyword:
        inflect, encode = self._settings.inflect, self._prompts.encode
        forms = surface_forms(entry, inflect=inflect)[:MAX_FORMS]
        routes = []
        for form in forms:
            words = tuple(form.split())
            particle = len(encode(f" {words[0]}")) if is_separable(words, entry.pos) else 0
            if form in CLITICS:  # it joins the word before it, so it opens no sentence
                routes.append(Route(tuple(encode(f" she{form}")[len(encode(" she")) :] or encode(form))))
                continue
            routes.append(Route(tuple(encode(f" {form}")), particle=particle))
            opening = self._prompts.completion(form[:1].upper() + form[1:])[:-1]
            routes.append(Route(tuple(opening), opens_sentence=True))
        is_in = (lambda text: bool(find_spans(text, entry, inflect=inflect))) if _is_loose(forms) else None
        return Keyword(self._vector_of(forms[0]), tuple(routes), is_in)


def decoding_options(settings: Settings, keep_states: bool) -> Decoding:
    sampling = Sampling(settings.temperature, settings.typical_p, settings.top_k, settings.top_p)
    return Decoding(
        sampling, settings.k2t_lambda, settings.k2t_growth, settings.max_tokens, keep_states, settings.guarantee
    )


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or "can't allocate memory" in str(error)


def _is_loose(forms: Sequence[str]) -> bool:
    """Whether the entry may be written in ways that are not listed: a phrase, or an ending such as "n't"."""
    return len(forms) == MAX_FORMS or not all(form.replace("-", "").isalnum() for form in forms)
