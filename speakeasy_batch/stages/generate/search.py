"""One entry's search for sentences: what to draw next, and what to keep."""

import math
from collections.abc import Sequence

from speakeasy_batch.bank.assessment import Assessment
from speakeasy_batch.corpus.fingerprints import normalise
from speakeasy_batch.quality.assessor import Assessor
from speakeasy_batch.quality.candidate import Candidate
from speakeasy_batch.quality.kinds import kind_of
from speakeasy_batch.quality.selection import opening_of, select
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.messages import Outcome, Task
from speakeasy_batch.words.known import KnownWords
from speakeasy_batch.writers.writer import Draft, Draw

FREE_ROUNDS = 2  # the model's own openings read better than ours, so they get the first chances
OPENING_COST = 0.15  # in quality: at the end, a repeated opening beats a shortfall or a much weaker sentence
KNOWN_ROUNDS = 3  # for so many, a sentence with a word that learners lack counts as still wanted
VARIED_ROUNDS = 3  # for so many, sentences that are all of one kind leave one still wanted
IMPATIENT_ROUNDS = 3  # some words belong late in a sentence, so the later rounds wait for them
MOST_AT_ONCE = 30  # drafts in one request to a server
MOST_UNKNOWN_WORDS = 30


class Search:
    def __init__(self, task: Task, settings: Settings, known: KnownWords | None = None) -> None:
        self._task, self._settings, self._known = task, settings, known
        self._outcome = Outcome()
        self.kept = [Candidate(task.entry, Assessment(sentence)) for sentence in task.kept]
        self._candidates: list[Candidate] = []
        self._seen = set(map(normalise, task.kept))
        self._banned = set(map(normalise, task.banned))
        self._misses = 0  # rounds in which half the drafts or more lacked the word

    def next_draw(self, round_number: int) -> Draw | None:
        """What to draw in a round, counted from 0. None when the entry has what it needs."""
        settings = self._settings
        is_last = round_number == settings.rounds - 1
        new_openings = settings.ranking and round_number < settings.rounds - 2
        chosen, _ = self._select(math.inf if new_openings else 0.0)
        unlike = self._only_kind(chosen) if settings.ranking and round_number < VARIED_ROUNDS else ""
        if settings.ranking and round_number < settings.quality_rounds:
            chosen = [one for one in chosen if (one.assessment.quality or 0) >= settings.quality_target]
        if settings.ranking and round_number <= FREE_ROUNDS:  # so that one cued round can better them
            chosen = [one for one in chosen if not one.doubtful_pos]
        chosen = [one for one in chosen if not one.is_last_resort]
        if round_number < KNOWN_ROUNDS:
            chosen = [one for one in chosen if not one.new_words]
        if unlike:
            chosen = chosen[: self._task.wanted - 1]
        if len(chosen) == self._task.wanted:
            return None
        misses = self._misses if settings.push else 0
        count = (self._task.wanted - len(chosen)) * settings.candidates
        doubted = sum(one.doubtful_pos or one.assessment.rejected == "wrong_pos" for one in self._candidates)
        plain = sum(not (one.doubtful_pos or one.assessment.rejected) for one in self._candidates)
        cue_pos = round_number >= FREE_ROUNDS and doubted > plain
        insert = is_last and settings.push and (misses > 0 or cue_pos)
        # A draft that opens like a settled sentence cannot fill a gap.
        openings = (opening_of(one.sentence) for one in (*self.kept, *chosen) if new_openings)
        return Draw(
            self._task.entry,
            count,
            f"{self._task.attempt}/{round_number}",
            push=2.0**misses,
            insert=insert,
            cue_pos=cue_pos,
            unlike=unlike,
            taken_openings=tuple(opening for opening in openings if " " in opening),
            impatient=new_openings and round_number < IMPATIENT_ROUNDS,
            brief=settings.ranking and not is_last,
            plainness=round_number + 1 if round_number < KNOWN_ROUNDS else 1,
        )

    def receive(self, drafts: Sequence[Draft], assessor: Assessor) -> list[Candidate]:
        """Take a round's drafts through the checks that need no model, and return those that pass."""
        outcome = self._outcome
        candidates = [assessor.screen(self._task.entry, draft.text) for draft in drafts]
        with_word = sum(bool(candidate.assessment.spans) for candidate in candidates)
        for draft, candidate in zip(drafts, candidates, strict=True):
            candidate.is_last_resort = draft.forced and self._settings.guarantee
        unaided = sum(bool(candidate.assessment.spans) and not candidate.is_last_resort for candidate in candidates)
        self._misses += bool(drafts) and 2 * unaided <= len(drafts)
        if not outcome.drawn:
            outcome.first_round_drawn, outcome.first_round_with_keyword = len(drafts), with_word
            outcome.first_round_copies = sum(assessor.corpus.has_copy(draft.text) for draft in drafts)
        outcome.drawn += len(drafts)
        for draft, candidate in zip(drafts, candidates, strict=True):
            candidate.states, candidate.log_prob = draft.states, draft.log_prob
            candidate.assessment.forced = draft.forced
            candidate.assessment.rejected = self._verdict(draft, candidate)
            if self._known:
                candidate.new_words = len(
                    self._known.new_words(draft.text, candidate.assessment.spans, candidate.entry)
                )
        self._candidates += candidates
        return [candidate for candidate in candidates if not candidate.assessment.rejected]

    def finish(self) -> tuple[Outcome, list[Candidate]]:
        """The outcome, and the candidates whose assessments it holds."""
        chosen, passed_over = self._select(OPENING_COST)
        self._outcome.sentences = [candidate.assessment for candidate in chosen]
        self._outcome.rejected.update(filter(None, (candidate.assessment.rejected for candidate in self._candidates)))
        self._outcome.rejected.update(passed_over.values())
        return self._outcome, chosen

    def _only_kind(self, chosen: Sequence[Candidate]) -> str:
        """The kind of them all, where the entry is to have three or more. Left alone, the model writes statements."""
        if len(self.kept) + self._task.wanted < 3:
            return ""
        kinds = {kind_of(one.sentence) for one in (*self.kept, *chosen)} or {"statement"}
        return kinds.pop() if len(kinds) == 1 else ""

    def _verdict(self, draft: Draft, candidate: Candidate) -> str | None:
        text = normalise(draft.text)
        if draft.abandoned and not candidate.assessment.spans:
            return "missing_word"
        if not draft.ended:
            return "cut_off"
        if not text:
            return "missing_word"
        if candidate.assessment.rejected:
            return candidate.assessment.rejected
        if text in self._banned:
            return "banned"
        if text in self._seen:
            return "duplicate"
        self._seen.add(text)
        return None

    def _select(self, opening_cost: float) -> tuple[list[Candidate], dict[Candidate, str]]:
        settings = self._settings
        for scored in (candidate.assessment for candidate in self._candidates):
            if not scored.rejected and scored.quality is not None and scored.quality < settings.floor:
                scored.rejected = "low_quality"
        pool = [candidate for candidate in self._candidates if not candidate.assessment.rejected]
        # Of those that were forced, the latest was pulled the hardest, and so rambles the least.
        pool = [one for one in pool if not one.is_last_resort] + [one for one in pool[::-1] if one.is_last_resort]
        distinct, opening_cost = "near_duplicate" in settings.gates, opening_cost if settings.ranking else 0.0
        return select(pool, self.kept, self._task.wanted, distinct=distinct, opening_cost=opening_cost)


class ServedSearch(Search):
    """A request may cost money, so it asks for half as many again as are wanted, and again only for a gap."""

    def next_draw(self, round_number: int) -> Draw | None:
        entry, wanted = self._task.entry, self._task.wanted
        chosen, _ = self._select(0.0)
        unknown: list[str] = []
        if self._known and round_number == 1:  # one more try, with the words named that learners lack
            unknown = [
                word for one in chosen for word in self._known.new_words(one.sentence, one.assessment.spans, entry)
            ]
            chosen = [one for one in chosen if not one.new_words]
        requests = 2 + math.ceil(1.5 * wanted / MOST_AT_ONCE)
        if len(chosen) == wanted or round_number >= requests:
            return None
        return Draw(
            entry,
            min(math.ceil(1.5 * (wanted - len(chosen))), MOST_AT_ONCE),
            f"{self._task.attempt}/{round_number}",
            differ_from=tuple(one.sentence for one in (*self.kept, *chosen)),
            unknown_words=tuple(dict.fromkeys(unknown))[:MOST_UNKNOWN_WORDS],
        )

    def receive(self, drafts: Sequence[Draft], assessor: Assessor) -> list[Candidate]:
        passed = super().receive([draft for draft in drafts if not draft.fault], assessor)
        faults = [draft.fault for draft in drafts if draft.fault]
        self._outcome.drawn += len(faults)
        self._outcome.rejected.update(faults)
        return passed
