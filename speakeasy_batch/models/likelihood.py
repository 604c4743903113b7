"""What a model makes of text that is already written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.general import GeneralModel
from speakeasy_batch.models.transformer import Transformer, causal_attention

CPU_TOKENS, GPU_TOKENS = 256, 8192  # in a batch
SHARED_TOKENS = 384  # of completions in one row: attention's cost grows with the square

Text = tuple[Sequence[int], Sequence[int]]  # a prompt and its completion


@dataclass(frozen=True)
class Reading:
    log_probs: list[float]  # of each token of the completion
    states: Tensor  # [tokens, width]: the model's state at each of them, without the end token


def read(model: Transformer | GeneralModel, texts: Sequence[Text]) -> list[Reading]:
    """Read each completion after its prompt."""
    return _read(model, texts, to_state=False)


def read_states(model: Transformer | GeneralModel, texts: Sequence[Text]) -> list[Tensor]:
    """The states that `read` gives, for about half the work: the upper layers are not run."""
    return [reading.states for reading in _read(model, texts, to_state=True)]


@torch.inference_mode()
def _read(model: Transformer | GeneralModel, texts: Sequence[Text], to_state: bool) -> list[Reading]:
    readings: dict[int, Reading] = {}
    if isinstance(model, Transformer):
        for rows in _sharing_a_prompt(texts, model.max_positions):
            prompt, completions = texts[rows[0]][0], [texts[row][1] for row in rows]
            readings.update(zip(rows, _read_together(model, prompt, completions, to_state), strict=True))
    rest = [row for row in range(len(texts)) if row not in readings]
    readings.update(zip(rest, _read_apart(model, [texts[row] for row in rest], to_state), strict=True))
    return [readings[row] for row in range(len(texts))]


def _sharing_a_prompt(texts: Sequence[Text], max_positions: int) -> Iterator[list[int]]:
    """Groups of rows whose prompt is worth reading only once."""
    by_prompt = defaultdict(list)
    for row, (prompt, completion) in enumerate(texts):
        if len(prompt) > 1 and completion and len(prompt) + len(completion) <= max_positions:
            by_prompt[tuple(prompt)].append(row)
    for rows in by_prompt.values():
        size = SHARED_TOKENS // max(len(texts[row][1]) for row in rows)
        if min(size, len(rows)) > 1:
            yield from (rows[start : start + size] for start in range(0, len(rows), size))


def _read_together(
    model: Transformer, prompt: Sequence[int], completions: Sequence[Sequence[int]], to_state: bool
) -> list[Reading]:
    """One row holds the prompt and then each completion, which sees only the prompt and itself."""
    columns = [(token, position, -1) for position, token in enumerate(prompt)]
    places = []  # for each completion, where its tokens are predicted
    for owner, completion in enumerate(completions):
        places.append([len(prompt) - 1, *range(len(columns), len(columns) + len(completion) - 1)])
        columns += [(token, position, owner) for position, token in enumerate(completion[:-1], len(prompt))]
    ids, positions, owners = torch.tensor(columns, device=model.device).T
    sees = ((owners[:, None] == owners) | (owners == -1)).tril()

    def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return scaled_dot_product_attention(q, k, v, attn_mask=sees, enable_gqa=q.shape[1] != k.shape[1])

    hidden, states = model.forward(ids[None], positions[None], attend, to_state)
    states = states[0].to("cpu", torch.float16)
    if to_state:
        return [Reading([], states[own[1:]]) for own in places]
    wanted = torch.tensor([token for completion in completions for token in completion], device=model.device)
    logits = model.logits(hidden[0, [place for own in places for place in own]])
    parts = logits.float().log_softmax(-1).gather(1, wanted[:, None])[:, 0].cpu().split(list(map(len, places)))
    return [Reading(part.tolist(), states[own[1:]]) for part, own in zip(parts, places, strict=True)]


def _read_apart(model: Transformer | GeneralModel, texts: Sequence[Text], to_state: bool) -> list[Reading]:
    joined = [[*prompt, *completion][: model.max_positions] for prompt, completion in texts]
    readings: dict[int, Reading] = {}
    budget = GPU_TOKENS if model.device.type == "cuda" else CPU_TOKENS
    for batch, ids in batches_by_length(joined, budget, model.device):
        length = ids.shape[1]
        starts = [len(texts[row][0]) for row in batch]
        positions = torch.arange(length - 1, device=model.device).expand(len(batch), -1)
        hidden, states = model.forward(ids[:, :-1], positions, causal_attention, to_state)
        parts = (torch.empty(0),) * len(batch) if to_state else _log_probs(model, hidden, ids, starts)
        for row, start, own, own_states in zip(batch, starts, parts, states.cpu(), strict=True):
            readings[row] = Reading(own.tolist(), own_states[start:].to(torch.float16, copy=True))
    return [readings[row] for row in range(len(texts))]


def _log_probs(model: Transformer | GeneralModel, hidden: Tensor, ids: Tensor, starts: list[int]) -> tuple[Tensor, ...]:
    """Of each row's tokens from its start on."""
    length = ids.shape[1]
    scored = torch.arange(1, length, device=model.device) >= torch.tensor(starts, device=model.device)[:, None]
    log_probs = model.logits(hidden[scored]).float().log_softmax(-1).gather(1, ids[:, 1:][scored][:, None])
    return tuple(log_probs[:, 0].cpu().split([length - start for start in starts]))
