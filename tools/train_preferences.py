"""Train the built-in adapter to prefer the drafts that judges passed to those that they rejected. It resumes.

    python -m tools.train_preferences benchmarks/labels/drafts.tsv FOLDER [--base ADAPTER] [--held-out LABELS.tsv]

The loss is a logistic one on each pair of a brief's drafts, plus the usual one on those that passed, as in CPO (Xu et
al., 2024). A draft's score is its mean log probability, as in SimPO (Meng et al., 2024), so no second model is needed.
"""

import argparse
import json
import random
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus
from transformers import get_linear_schedule_with_warmup

from benchmarks.checker.rows import BRIEF, KEY, entry_of, read_tsv
from speakeasy_batch.models.families import supported_config
from speakeasy_batch.models.hardware import keep_freed_memory
from speakeasy_batch.models.pretrained import load_tokenizer
from speakeasy_batch.models.prompt import PromptFormat
from speakeasy_batch.models.sources import CRITIC, FORMAT_VERSION, RECORD, resolve_model
from speakeasy_batch.quality.kinds import kind_of
from speakeasy_batch.training.arithmetic import Arithmetic
from speakeasy_batch.training.options import TrainingOptions
from speakeasy_batch.training.packing import Encoded, pack
from speakeasy_batch.training.trainer import halve_adapter, load_trainable

OPTIONS = TrainingOptions(prompt="entry", rank=8, frozen_layers=14, epochs=1, learning_rate=4e-4, warmup_steps=8)
BRIEFS_A_STEP = 5
MOST_OF_A_LABEL = 3  # drafts of a brief that passed, and as many that did not
SHARPNESS = 4.0  # of the logistic loss
KIND_WEIGHTS = {"question": 2.5, "talk": 2.5}  # few drafts are these, and training on drafts makes them fewer
STEPS_A_CHECKPOINT = 20


class Lesson(NamedTuple):
    brief: dict[str, Any]
    passed: list[str]
    rejected: list[str]


def lessons_of(drafts: pl.DataFrame, chance: random.Random) -> list[Lesson]:
    """The briefs for which both judges passed one draft, and both rejected another."""
    drafts = drafts.unique(KEY, keep="first", maintain_order=True)
    votes = pl.sum_horizontal(pl.col("label", "second_label") == "usable")
    sides = drafts.group_by(BRIEF, maintain_order=True).agg(
        passed=pl.col("sentence").filter(votes == 2), rejected=pl.col("sentence").filter(votes == 0)
    )
    lessons = [
        Lesson(row, _varied(row["passed"], chance), _varied(row["rejected"], chance))
        for row in sides.to_dicts()
        if row["passed"] and row["rejected"]
    ]
    return chance.sample(lessons, len(lessons))


def _varied(sentences: list[str], chance: random.Random) -> list[str]:
    """One of each kind comes before a second of any."""
    seen: Counter[str] = Counter()

    def turn(sentence: str) -> int:
        seen[kind_of(sentence)] += 1
        return seen[kind_of(sentence)]

    return sorted(chance.sample(sentences, len(sentences)), key=turn)[:MOST_OF_A_LABEL]


def scores_of(model: Any, prompts: PromptFormat, lessons: list[Lesson]) -> Tensor:
    """Each draft's mean log probability, in the order of the lessons."""
    examples = [
        Encoded(prompts.prompt(entry_of(lesson.brief)), prompts.completion(sentence))
        for lesson in lessons
        for sentence in (*lesson.passed, *lesson.rejected)
    ]
    fed, causal = pack(examples), model.get_base_model()
    (labels,), (asked_at,) = fed.pop("labels"), fed.pop("asked_at")  # a step's drafts fit in one row
    hidden = causal.base_model(**fed, use_cache=False).last_hidden_state[0, asked_at]
    surprisals = cross_entropy(causal.get_output_embeddings()(hidden), labels, reduction="none")
    return -torch.stack([own.mean() for own in surprisals.split([len(one.completion) for one in examples])])


def loss_of(scores: Tensor, lessons: list[Lesson]) -> tuple[Tensor, float]:
    """The loss, and the share of pairs that are in the right order."""
    losses, right = [], []
    sides = scores.split([len(side) for lesson in lessons for side in (lesson.passed, lesson.rejected)])
    for lesson, passed, rejected in zip(lessons, sides[::2], sides[1::2], strict=True):
        weights = torch.tensor([KIND_WEIGHTS.get(kind_of(sentence), 1.0) for sentence in lesson.passed])
        leads = passed[:, None] - rejected
        losses.append(softplus(-SHARPNESS * leads).mean() - (weights * passed).mean())
        right.append(float((leads > 0).float().mean()))
    return torch.stack(losses).mean(), fmean(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--base", default=CRITIC)
    parser.add_argument("--held-out", help="a table whose words are left out")
    given = parser.parse_args()

    drafts = read_tsv(given.labels)
    if given.held_out:
        drafts = drafts.join(read_tsv(given.held_out), on="word", how="anti", maintain_order="left")
    lessons = lessons_of(drafts, random.Random(OPTIONS.seed))
    batches = [lessons[start : start + BRIEFS_A_STEP] for start in range(0, len(lessons), BRIEFS_A_STEP)]
    sentences = sum(len(lesson.passed) + len(lesson.rejected) for lesson in lessons)
    print(f"{sentences:,} drafts of {len(lessons):,} briefs, in {len(batches)} steps.", flush=True)

    options, source = replace(OPTIONS, base=given.base), resolve_model(given.base)
    config = supported_config(source.base, source.revision)
    model = load_trainable(source, config, options, Arithmetic(torch.device("cpu"), int8=True, bfloat16=False))
    prompts = PromptFormat(options.prompt, load_tokenizer(source))
    learning = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    optimiser = torch.optim.AdamW(learning.values(), options.learning_rate, weight_decay=0.01)
    schedule = get_linear_schedule_with_warmup(optimiser, options.warmup_steps, len(batches))
    given.folder.mkdir(parents=True, exist_ok=True)
    if (checkpoint := given.folder / "checkpoint.pt").exists():
        weights, moments, place = torch.load(checkpoint)
        model.load_state_dict(weights, strict=False)
        optimiser.load_state_dict(moments)
        schedule.load_state_dict(place)
    keep_freed_memory()

    for step, batch in list(enumerate(batches, start=1))[schedule.last_epoch :]:
        loss, right = loss_of(scores_of(model, prompts, batch), batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learning.values(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        print(f"Step {step}: loss {loss.item():.3f}, pairs in the right order {right:.2f}", flush=True)
        if step % STEPS_A_CHECKPOINT == 0:
            torch.save((learning, optimiser.state_dict(), schedule.state_dict()), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)

    halve_adapter(model)
    model.save_pretrained(given.folder)
    record = {"format_version": FORMAT_VERSION, **asdict(options), "base_revision": source.revision}
    record |= {"sentences": sentences, "steps": len(batches)}
    (given.folder / RECORD).write_text(f"{json.dumps(record, indent=2)}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
