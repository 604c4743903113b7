"""From sentences to their wrong options: read the gap, apply the rules, ask the models, and pick."""

from collections.abc import Collection, Sequence
from itertools import cycle, islice

import torch

from speakeasy_batch.activity import did, phase
from speakeasy_batch.distractors.candidates import Candidate, Pool, general_words, listed_words
from speakeasy_batch.distractors.chances import Chances, GapReader
from speakeasy_batch.distractors.gaps import Blank, Gap, NoQuestion, possible_classes, read_gap
from speakeasy_batch.distractors.government import Government
from speakeasy_batch.distractors.lexicon import shipped_lexicon
from speakeasy_batch.distractors.rejection import MAX_RISK, risks
from speakeasy_batch.distractors.sources import orders, phrases_first
from speakeasy_batch.models.gpu import default_device
from speakeasy_batch.models.masked import MaskedModel
from speakeasy_batch.models.predictor.model import Predictor
from speakeasy_batch.quality.tagger import pos_fit
from speakeasy_batch.words.entry import Entry

MAX_TOKENS = 400  # of a sentence, which leaves the masked model room for the longest option
MAX_LISTED_TOKENS = 3  # each length of option costs a pass of the masked model
LEAST_POS_CHANCE = 0.15
SPARE_ON_A_SHORT_LIST = 5  # beyond the options wanted

Outcome = list[str] | str  # the options, or why there are none


class Chooser:
    def __init__(
        self,
        entries: Collection[Entry] | None,
        blocklist: tuple[str, ...] = (),
        predictor: Predictor | None = None,
        device: str | None = None,
        with_critic: bool = False,
    ) -> None:
        """Options come from `entries`, or else from the lexicon. The source `closest` needs the critic."""
        self._lexicon, self._predictor = shipped_lexicon(), predictor
        self._masked = MaskedModel(torch.device(device or default_device()), torch.float32)
        self._closest = None
        if with_critic:  # the other sources are spared its imports too
            from speakeasy_batch.distractors.closest import Closest

            self._closest = Closest(self._masked.device)
        self.reader = GapReader(self._masked)
        tokens = self.reader.word_tokens
        if entries is None:  # it has words enough that the masked model knows whole, and scores best
            words = general_words(self._lexicon)
            self._pool = Pool(words, blocklist, lambda form: len(tokens(form)) == len(form.split()))
        else:
            words = listed_words(entries, self._lexicon)
            self._pool = Pool(words, blocklist, lambda form: len(tokens(form)) <= MAX_LISTED_TOKENS)

    def choose(self, blanks: Sequence[Blank], n: int, source: str) -> list[Outcome]:
        return self.choose_by_each(blanks, n, [source])[source]

    def choose_by_each(self, blanks: Sequence[Blank], n: int, sources: Sequence[str]) -> dict[str, list[Outcome]]:
        """Sources share the rules and the masked model's reading."""
        phase("reading the gaps")
        gaps = self.gaps(blanks)
        outcomes: dict[str, list[Outcome]] = {
            source: [gap if isinstance(gap, str) else "few_candidates" for gap in gaps] for source in sources
        }
        asked = [
            (row, gap, candidates)
            for row, gap in enumerate(gaps)
            if isinstance(gap, Gap) and len(candidates := self._pool.fitting(gap)) >= n
        ]
        chances = self.reader.chances([(gap.blank, [each.form for each in among]) for _, gap, among in asked])
        phase("trying words in the gaps", (0.0, 1.0), len(asked), "sentences")  # nearly all of a slow shard
        for (row, gap, candidates), chance in zip(asked, chances, strict=True):
            government = Government(self._masked, gap)
            for source in sources:
                if source == "closest":
                    chosen = self._pick_closest(gap, candidates, chance, n, government)
                else:
                    chosen = self._pick(gap, self._turns(source, gap, candidates, chance), n, government)
                if chosen:
                    outcomes[source][row] = [gap.blank.shown(each.form) for each in chosen]
                elif self._pick(gap, [candidates], n):
                    outcomes[source][row] = "open_context"
            did(1, "sentences")
        return outcomes

    def gaps(self, blanks: Sequence[Blank]) -> list[Gap | str]:
        """Each sentence's gap, or why it can have no options. The tagger is asked only where there is a choice."""
        classes = list(map(self._classes, blanks))
        asked = [
            (row, pos)
            for row, (blank, possible) in enumerate(zip(blanks, classes, strict=True))
            if isinstance(possible, list) and len(possible) > 1
            for pos in (possible[:1] if blank.entry.pos else possible)
        ]
        fits = pos_fit(self._masked, [(blanks[row].sentence, blanks[row].spans, pos) for row, pos in asked])
        chance = {key: fit.plain for key, fit in zip(asked, fits, strict=True)}
        gaps: list[Gap | str] = []
        for row, (blank, possible) in enumerate(zip(blanks, classes, strict=True)):
            if isinstance(possible, str):
                gaps.append(possible)
                continue
            pos = max(possible, key=lambda pos: chance.get((row, pos), 0.0))
            is_doubtful = chance.get((row, pos), 1.0) < LEAST_POS_CHANCE
            gaps.append("doubtful_pos" if is_doubtful else read_gap(blank, pos, self._lexicon))
        return gaps

    def _classes(self, blank: Blank) -> list[str] | str:
        try:
            if self.reader.length(blank.sentence) > MAX_TOKENS:
                return "too_long"
            return possible_classes(blank, self._lexicon)
        except NoQuestion as refusal:
            return str(refusal)

    def _turns(self, source: str, gap: Gap, candidates: list[Candidate], chances: Chances) -> list[list[Candidate]]:
        """Those that the masked model alone shows to be wrong, in each of the source's orders."""
        is_wrong = (risks(gap.pos, chances) <= MAX_RISK).tolist()
        likeliest_first = chances.log_prob.argsort(descending=True, stable=True).tolist()
        wrong = [candidates[place] for place in likeliest_first if is_wrong[place]]
        return orders(source, self._predictor, gap, wrong)

    def _pick_closest(
        self, gap: Gap, candidates: list[Candidate], chances: Chances, n: int, government: Government
    ) -> list[Candidate]:
        if self._closest is None:
            raise ValueError("the source closest needs a Chooser with_critic")

        def short_list(unread: list[Candidate]) -> list[Candidate]:
            allowed = (each for each in phrases_first(gap, unread) if self._pool.allows(gap, each))
            return government.leading(allowed, n + SPARE_ON_A_SHORT_LIST)

        for wrong in self._closest.rounds(gap, candidates, chances, short_list):
            if chosen := self._pick(gap, [phrases_first(gap, wrong)], n, government):
                return chosen
        return []

    def _pick(
        self, gap: Gap, turns: list[list[Candidate]], n: int, government: Government | None = None
    ) -> list[Candidate]:
        """All `n`, or none."""
        chosen: list[Candidate] = []
        for order in islice(cycle(turns), n):
            allowed = (each for each in order if self._pool.allows(gap, each, chosen))
            if not (option := government.leading(allowed, 1) if government else list(islice(allowed, 1))):
                return []
            chosen += option
        return chosen
