"""How far each row has got with its word. It is all in tensors, so that a GPU need not wait for the host."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

MAX_OBJECT_TOKENS = 5
NO_TOKEN = -1


@dataclass(frozen=True)
class Route:
    """The tokens of one way to write the keyword."""

    tokens: tuple[int, ...]
    opens_sentence: bool = False
    particle: int = 0  # where the part starts that may follow an object, as in "pick it up"; 0 for none


@dataclass(frozen=True)
class Keyword:
    """A word may take several tokens, so whichever would start it or go on with it counts as the word: cosine 1."""

    vector: Tensor
    routes: tuple[Route, ...]
    is_in: Callable[[str], bool] | None = None  # for a phrase with more forms than routes can list


class Progress:
    """Every tensor has a line for each row, and most a column for each route."""

    def __init__(self, keywords: Sequence[Keyword], owners: Tensor) -> None:
        most = max(len(keyword.routes) for keyword in keywords)
        table = [[*keyword.routes, *[Route(())] * (most - len(keyword.routes))] for keyword in keywords]
        longest = 1 + max(len(route.tokens) for routes in table for route in routes)

        def for_rows(value: Callable[[Route], object]) -> Tensor:
            return torch.tensor([[value(route) for route in routes] for routes in table], device=owners.device)[owners]

        self._routes = for_rows(lambda route: route.tokens + (NO_TOKEN,) * (longest - len(route.tokens)))
        self._opens, self._particle = for_rows(lambda r: r.opens_sentence), for_rows(lambda r: r.particle)
        self._written = torch.zeros_like(self._particle)  # tokens of the route
        self._waited = torch.zeros_like(self._particle)  # tokens of an object, before the particle
        self.seen = torch.zeros_like(owners)  # for how many steps the word has been out

    def keep(self, rows: Tensor) -> None:
        vars(self).update({name: tensor[rows] for name, tensor in vars(self).items()})

    def next_tokens(self, at_start: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens that bring the word nearer, padded with NO_TOKEN, and whether they go on with one begun."""
        waiting = self._waited > 0
        going_on = (self._written > 0) & ~waiting
        begun = going_on.any(1, keepdim=True)
        wanted = torch.where(begun, going_on, torch.where(waiting.any(1, True), waiting, self._opens == at_start))
        return self._expected().where(wanted & (self.seen == 0)[:, None], NO_TOKEN), begun[:, 0]

    def observe(self, tokens: Tensor, lengthens_word: Tensor) -> None:
        """Follow each row's new token. `lengthens_word` says which would turn "art" into "artist" or "art-house"."""
        follows = self._expected() == tokens[:, None]
        at_particle = (self._particle > 0) & (self._written == self._particle)
        waits = ~follows & at_particle & (self._waited < MAX_OBJECT_TOKENS)
        starts = (self._routes[..., 0] == tokens[:, None]).long()
        self._written.copy_(torch.where(follows | waits, self._written + follows, starts))
        self._waited.copy_((self._waited + 1) * waits)
        finished = (self._written > 0) & (self._expected() == NO_TOKEN)
        self._written *= ~finished
        stands = (self.seen > 1) | ((self.seen == 1) & ~lengthens_word)
        self.seen.copy_(torch.where(stands, self.seen + 1, finished.any(1).long()))

    def is_under_way(self) -> Tensor:
        return (self._written > 0).any(1)

    def _expected(self) -> Tensor:
        return self._routes.gather(2, self._written[..., None])[..., 0]
