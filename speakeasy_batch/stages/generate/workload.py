"""How much of a shard's work is done, from the drafts drawn so far and the rate at which they are falling."""

from itertools import accumulate
from operator import mul

from speakeasy_batch.activity import Activity, phase
from speakeasy_batch.settings import Settings

# Costs are in drafts by GPT-2, and come from the profile in docs/speed.md. They only weigh the time left.
GPT2_WIDTH, GROWTH_WITH_WIDTH = 768, 2.4
TEXT_GATES, RANKING, CRITIC_READING, MEASURING, SERVED_DRAFT = 0.1, 1.4, 4.5, 1.1, 50.0
ROUND_DRAFTS = 20  # each step reads all the weights, so a round costs as if it had so many more
USUAL_TOKENS = 10  # that are run for a draft, which shares its prompt and often its opening
USUAL_FALL = 0.4  # a round's drafts, as a share of the last one's
FALL_TO_TARGET = 0.55  # where weak sentences are drawn again too
FALL_SERVED = 0.15


class Workload:
    """It names each part of a shard to `activity`, with the share of the work that the part takes."""

    def __init__(self, settings: Settings, wanted: int, width: int | None, is_critic: bool = False) -> None:
        """`width` is the writing model's. A server's has none."""
        self._rounds, self._is_served = settings.rounds, width is None
        self._quality_rounds = settings.quality_rounds if settings.ranking and not self._is_served else 0
        self._to_write = (width / GPT2_WIDTH) ** GROWTH_WITH_WIDTH if width else SERVED_DRAFT
        self._to_check = TEXT_GATES + settings.ranking * (RANKING + (0 if is_critic else CRITIC_READING))
        self._to_measure = MEASURING * wanted
        self._fall = FALL_SERVED if self._is_served else USUAL_FALL
        self._done, self._later, self._drafts, self._round = 0.0, 0.0, 0, 0
        self._writing: Activity | None = None

    def writing(self, round_number: int, entries: int, drafts: int) -> None:
        tokens = self._writing.count / self._drafts if self._writing and self._writing.count else USUAL_TOKENS
        if self._drafts and round_number > self._quality_rounds:  # two rounds that were alike in their demands
            self._fall = (min(drafts / self._drafts, 1.0) + USUAL_FALL) / 2
        self._drafts, self._round = drafts, round_number + 1
        falls = [
            FALL_TO_TARGET if one < self._quality_rounds else self._fall for one in range(self._round, self._rounds)
        ]
        coming = (drafts * share for share in accumulate(falls, mul))
        self._later = sum(self._writing_cost(each) + self._to_check * each for each in coming) + self._to_measure
        span = self._span(self._writing_cost(drafts), self._to_check * drafts + self._later)
        if self._is_served:
            phase(f"waiting for the server, round {self._round}", span, entries, "replies")
        else:
            self._writing = phase(f"writing drafts, round {self._round}", span, tokens * drafts, "tokens")

    def checking(self) -> None:
        phase(f"checking drafts, round {self._round}", self._span(self._to_check * self._drafts, self._later))

    def measuring(self) -> None:
        phase("scoring the chosen sentences", self._span(self._to_measure, 0.0))

    def _writing_cost(self, drafts: float) -> float:
        """Fewer than three drafts stand for the chance that there is such a round."""
        return self._to_write * (drafts + ROUND_DRAFTS * min(drafts / 3, 1.0))

    def _span(self, cost: float, after: float) -> tuple[float, float]:
        whole = max(self._done + cost + after, 1e-9)
        self._done += cost
        return (self._done - cost) / whole, self._done / whole
