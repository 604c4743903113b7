"""Fit assets/tagger.safetensors to what tools/tag_sentences.py wrote: python tools/fit_tagger.py tagged.jsonl"""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

from speakeasy_batch.hardware import has_fast_bfloat16
from speakeasy_batch.quality.masked import TAGGER, MaskedModel
from speakeasy_batch.quality.pos import TAGS

EPOCHS = 12
BATCH = 512


def main(source: Path) -> None:
    records = [json.loads(line) for line in source.read_text(encoding="utf-8").splitlines()]
    rows, labels = [], []
    for record in records:
        words = [(start, end, tag) for start, end, tag in record["tags"] if tag in TAGS]
        rows.append((record["sentence"], tuple((start, end) for start, end, _ in words)))
        labels += [TAGS.index(tag) for _, _, tag in words]
    device = torch.device("cpu")
    model = MaskedModel(device, torch.bfloat16 if has_fast_bfloat16(device) else torch.float32)
    save_file(fit(torch.cat(model.word_states(rows)), torch.tensor(labels)), TAGGER, {"format_version": "1"})


def fit(states: torch.Tensor, labels: torch.Tensor) -> dict[str, torch.Tensor]:
    """A softmax regression, fitted on standardised states and then rewritten to read raw ones."""
    torch.manual_seed(0)
    mean, deviation = states.mean(0), states.std(0)
    inputs = (states - mean) / deviation
    head = torch.nn.Linear(inputs.shape[1], len(TAGS))
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(inputs)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=len(batches))
    for batch in batches:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(head(inputs[batch]), labels[batch]).backward()
        optimiser.step()
        schedule.step()
    print(f"{len(labels):,} words, {(head(inputs).argmax(1) == labels).float().mean():.1%} tagged as spaCy does")
    weight = head.weight.detach() / deviation
    return {"weight": weight, "bias": head.bias.detach() - weight @ mean}


if __name__ == "__main__":
    main(Path(sys.argv[1]))
