"""GloVe vectors (Pennington, Socher and Manning, 2014), which gensim can read but not train."""

import torch
from torch import Tensor

WINDOW, FULL_WEIGHT_AT, POWER = 10, 10.0, 0.75
PASSES, LEARNING_RATE = 25, 0.05
_PAIRS = 8192  # in a step


def cooccurrences(rows: list[list[int]], words: int, window: int = WINDOW) -> Tensor:
    """Sparse [words, words]. Two words of a sentence that stand d apart count 1/d, both ways round."""
    ids = torch.tensor([word for row in rows for word in row])
    sentence = torch.arange(len(rows)).repeat_interleave(torch.tensor([len(row) for row in rows]))
    pairs, weights = [], []
    for apart in range(1, window + 1):
        found = torch.stack([ids[:-apart], ids[apart:]])[:, sentence[:-apart] == sentence[apart:]]
        pairs += [found, found.flip(0)]
        weights.append(torch.full((2 * found.shape[1],), 1 / apart))
    counts = torch.sparse_coo_tensor(torch.cat(pairs, 1), torch.cat(weights), (words, words), check_invariants=True)
    return counts.coalesce()


def glove_loss(words: Tensor, contexts: Tensor, counts: Tensor) -> Tensor:
    """Summed over pairs. `words` and `contexts` are [pairs, width + 1]: a vector, and then its bias."""
    fitted = (words[:, :-1] * contexts[:, :-1]).sum(-1) + words[:, -1] + contexts[:, -1]
    return ((counts / FULL_WEIGHT_AT).clamp(max=1) ** POWER * (fitted - counts.log()).square()).sum() / 2


def train_glove(rows: list[list[int]], words: int, width: int, seed: int) -> Tensor:
    """[words, width]: the sum of each word's two vectors."""
    counts, draws = cooccurrences(rows, words), torch.Generator().manual_seed(seed)
    pairs, values = counts.indices(), counts.values()
    tables = [((torch.rand(words, width + 1, generator=draws) - 0.5) / width).requires_grad_() for _ in range(2)]
    optimiser = torch.optim.Adagrad(tables, LEARNING_RATE, initial_accumulator_value=1.0, fused=True)
    for _ in range(PASSES):
        for chosen in torch.randperm(len(values), generator=draws).split(_PAIRS):
            optimiser.zero_grad()
            own, context = (table.index_select(0, ids) for table, ids in zip(tables, pairs[:, chosen], strict=True))
            glove_loss(own, context, values[chosen]).backward()
            optimiser.step()
    return (tables[0] + tables[1]).detach()[:, :-1]
