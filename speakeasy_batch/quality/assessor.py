"""All the gates and scores, for generated sentences and for anyone else's."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean

import torch

from speakeasy_batch.activity import doing, phase
from speakeasy_batch.bank.assessment import Assessment
from speakeasy_batch.corpus.index import BUILT_IN, CorpusIndex
from speakeasy_batch.models.embedder import SBERT, Embedder
from speakeasy_batch.models.hardware import choose_precision
from speakeasy_batch.models.hub import NO_REVISIONS, Revisions, model_folder
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.likelihood import Text, read, read_states
from speakeasy_batch.models.linears import activation_type
from speakeasy_batch.models.masked import Guess, MaskedModel
from speakeasy_batch.models.sources import CRITIC
from speakeasy_batch.quality import ranking
from speakeasy_batch.quality.candidate import Candidate
from speakeasy_batch.quality.evidence import gather
from speakeasy_batch.quality.gates import text_gate
from speakeasy_batch.quality.level import level_name, sentence_level
from speakeasy_batch.quality.selection import are_near_duplicates
from speakeasy_batch.quality.tagger import pos_fit
from speakeasy_batch.settings import MAX_SENTENCES_AN_ENTRY, Settings
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.matching import find_spans
from speakeasy_batch.words.tokens import split_words
from speakeasy_batch.words.varieties import foreign_marks

CHUNK = 512  # sentences whose states and similarities are in memory together
READING_SPAN = (0.05, 0.85)  # the critic's part in assessing a chunk

_loading = doing("loading a model that checks sentences", loading=True)


class Assessor:
    """Each model loads when it is first needed. Perplexity and similarities are float32 whatever the precision."""

    def __init__(
        self,
        settings: Settings,
        device: str = "cpu",
        critic: LanguageModel | None = None,
        revisions: Revisions = NO_REVISIONS,
    ) -> None:
        self._settings, self._device, self._given_critic = settings, torch.device(device), critic
        self._revisions = revisions
        self.corpus = CorpusIndex(Path(settings.corpus) if settings.corpus else BUILT_IN)

    def assess(self, rows: Sequence[tuple[Entry, str]]) -> list[Assessment]:
        """Every row's scores and the first gate that it fails, in order."""
        candidates = [self.screen(self._settings.briefed(entry), sentence) for entry, sentence in rows]
        written = [candidate for candidate in candidates if candidate.entry.word.strip() and candidate.sentence.strip()]
        for start in range(0, len(written), CHUNK):
            chunk = written[start : start + CHUNK]
            phase("checking")
            self.check_part_of_speech(chunk)
            if self._settings.ranking:
                self._read_ahead(chunk, start / len(written), len(chunk) / len(written))
            self.rank(chunk)
            self.measure(chunk)
        for scored in (candidate.assessment for candidate in written):
            if not scored.rejected and (scored.quality or 0.0) < (self._settings.min_quality or 0.0):
                scored.rejected = "low_quality"
        if "near_duplicate" in self._settings.gates:
            _reject_near_duplicates(written)
        return [candidate.assessment for candidate in candidates]

    def screen(self, entry: Entry, sentence: str) -> Candidate:
        """The checks that need no model."""
        assessment = Assessment(sentence, n_words=len(split_words(sentence)))
        if not entry.word.strip():
            assessment.rejected = "empty_word"
        elif not sentence.strip():
            assessment.rejected = "empty_sentence"
        else:
            assessment.spans = find_spans(sentence, entry, inflect=self._settings.inflect)
            assessment.rejected = self._text_verdict(entry, assessment)
        return Candidate(entry, assessment)

    def check_part_of_speech(self, candidates: Sequence[Candidate]) -> None:
        standing = [candidate for candidate in candidates if candidate.entry.pos and not candidate.assessment.rejected]
        if standing and "wrong_pos" in self._settings.gates:
            rows = [(candidate.sentence, candidate.assessment.spans, candidate.entry.pos) for candidate in standing]
            for candidate, fit in zip(standing, pos_fit(self._masked, rows), strict=True):
                candidate.assessment.rejected = "wrong_pos" if fit.is_wrong else None
                candidate.doubtful_pos = fit.is_doubtful

    def rank(self, candidates: Sequence[Candidate]) -> None:
        """Fill in what choosing among them needs: vectors, and the checker's verdict."""
        self.embed(candidates)
        if candidates and self._settings.ranking:
            states, guesses = self.states(candidates), self.guesses(candidates)
            gathered = gather(candidates, states, guesses, self.checkers_embedder, self._settings.level)
            for candidate, evidence in zip(candidates, gathered, strict=True):
                ranking.judge(candidate, evidence, self._settings.gates)
                candidate.states = None

    def measure(self, candidates: Sequence[Candidate]) -> None:
        """Fill in the scores that no choice depends on."""
        if not candidates:
            return
        self.embed([candidate for candidate in candidates if candidate.vector is None])
        words = list(dict.fromkeys(candidate.entry.word for candidate in candidates))
        word_vectors = dict(zip(words, self._embedder(words), strict=True))
        vectors = torch.stack([torch.from_numpy(candidate.vector) for candidate in candidates])
        nearest = (vectors @ torch.from_numpy(self.corpus.reference).T).amax(-1).tolist()
        plain = self.plain_log_probs([candidate.sentence for candidate in candidates])
        for candidate, similarity, log_probs in zip(candidates, nearest, plain, strict=True):
            scored = candidate.assessment
            scored.perplexity = math.exp(-fmean(log_probs))
            scored.sbert_similarity = similarity
            scored.keyword_similarity = float(word_vectors[candidate.entry.word] @ candidate.vector)
            scored.sentence_cefr = level_name(sentence_level(scored.sentence, scored.spans))

    def embed(self, candidates: Sequence[Candidate]) -> None:
        if candidates:
            for candidate, vector in zip(candidates, self._embedder([c.sentence for c in candidates]), strict=True):
                candidate.vector = vector

    def plain_log_probs(self, sentences: Sequence[str]) -> list[list[float]]:
        """Each token's, under the perplexity model, after its start token."""
        prompts = self._plain.prompts
        texts = [([prompts.start_token], prompts.encode(sentence)) for sentence in sentences]
        return [reading.log_probs for reading in read(self._plain.transformer, texts)]

    def states(self, candidates: Sequence[Candidate]) -> list[torch.Tensor]:
        """The critic reads those that it did not write."""
        unread = [candidate for candidate in candidates if candidate.states is None]
        fresh = iter(read_states(self._critic.transformer, self._texts(unread)) if unread else [])
        return [next(fresh) if candidate.states is None else candidate.states for candidate in candidates]

    def _texts(self, candidates: Sequence[Candidate]) -> list[Text]:
        prompts = self._critic.prompts
        return [(prompts.prompt(c.entry), prompts.completion(c.sentence.strip())) for c in candidates]

    def _read_ahead(self, chunk: Sequence[Candidate], before: float, share: float) -> None:
        """Reading is most of the work, and its tokens can be counted beforehand, so they tell the time left."""
        texts = self._texts(chunk)
        tokens = sum(map(len, {tuple(prompt) for prompt, _ in texts})) + sum(len(own) - 1 for _, own in texts)
        start, end = (before + share * part for part in READING_SPAN)
        phase("reading the sentences", (start, end), tokens)
        for candidate, states in zip(chunk, self.states(chunk), strict=True):
            candidate.states = states
        phase("checking", (end, before + share))

    def guesses(self, candidates: Sequence[Candidate]) -> list[Guess]:
        return self._masked.guess([(candidate.sentence, candidate.assessment.spans) for candidate in candidates])

    def _text_verdict(self, entry: Entry, assessment: Assessment) -> str | None:
        settings, sentence = self._settings, assessment.sentence
        if not assessment.spans:
            return "missing_word"
        if self.corpus.has_copy(sentence):
            return "copy"
        if failed := text_gate(sentence, entry, assessment.spans, gates=settings.gates, blocklist=settings.blocklist):
            return failed
        if settings.english and foreign_marks(sentence, assessment.spans, settings.english):
            return "dialect"
        return "near_copy" if "near_copy" in settings.gates and self.corpus.has_near_copy(sentence) else None

    @cached_property
    @_loading
    def _embedder(self) -> Embedder:
        name = self._settings.sbert_model
        return Embedder(self._device, model=model_folder(name, self._revisions.get(name)))

    @cached_property
    @_loading
    def checkers_embedder(self) -> Embedder:
        """The checker was fitted to one model's vectors, whichever gives the similarity columns."""
        return self._embedder if self._settings.sbert_model == SBERT else Embedder(self._device)

    @cached_property
    @_loading
    def _plain(self) -> LanguageModel:
        return LanguageModel.load(self._settings.perplexity_model, "float32", self._device, revisions=self._revisions)

    @cached_property
    @_loading
    def _masked(self) -> MaskedModel:
        precision = choose_precision(self._settings.precision, self._device)
        return MaskedModel(self._device, activation_type(precision), int8=precision == "int8")

    @cached_property
    @_loading
    def _critic(self) -> LanguageModel:
        return self._given_critic or LanguageModel.load(CRITIC, self._settings.precision, self._device)


def _reject_near_duplicates(candidates: Sequence[Candidate]) -> None:
    # Each is compared with a bounded number of its entry's earlier rows, so that time stays linear.
    earlier: dict[str, deque[Candidate]] = defaultdict(lambda: deque(maxlen=MAX_SENTENCES_AN_ENTRY))
    for candidate in candidates:
        if candidate.assessment.rejected:
            continue
        if any(are_near_duplicates(candidate, other) for other in earlier[candidate.entry.id]):
            candidate.assessment.rejected = "near_duplicate"
        else:
            earlier[candidate.entry.id].append(candidate)
