"""Would another kind of checker do better? Each is tried on the same drafts, alone and joined to today's.

    python -m benchmarks.checker.rivals FOLDER [--tested 2000] [--learnt 4000] [--only larger|cross-encoder]

FOLDER is that of `benchmarks.checker.fit`. The probes are cross-validated by word within the tested drafts. The
cross-encoder learns from drafts of other words. The finalists are the better half of each entry's drafts, by `quality`.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
import torch
from peft import LoraConfig, get_peft_model
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import scale
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from benchmarks.checker.fit import RIDGE
from benchmarks.checker.rows import BRIEF, KEY, Readings, entry_of
from benchmarks.checker.sheets import heading
from speakeasy_batch.models.hardware import keep_freed_memory
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.likelihood import read_states
from speakeasy_batch.models.sources import MASKED_MODEL
from speakeasy_batch.progress import progress
from speakeasy_batch.quality.evidence import pooled
from speakeasy_batch.training.frozen import quantise_frozen_layers

LARGER = "HuggingFaceTB/SmolLM3-3B"
BATCH, LEARNING_RATE = 16, 5e-4


def probed(states: list[torch.Tensor], drafts: pl.DataFrame) -> np.ndarray:
    features = scale(torch.stack([torch.cat(pooled(own)) for own in states]).numpy())
    probe = Ridge(RIDGE * features.shape[1])
    return cross_val_predict(probe, features, drafts["usable"], groups=drafts["word"], cv=GroupKFold(5))


def larger_states(drafts: pl.DataFrame) -> list[torch.Tensor]:
    model = LanguageModel.load(LARGER, "auto", torch.device("cpu"), "entry")
    prompts, rows = model.prompts, drafts.to_dicts()
    texts = [(prompts.prompt(entry_of(row)), prompts.completion(row["sentence"])) for row in rows]
    return read_states(model.transformer, texts)


def cross_encoded(learnt: pl.DataFrame, tested: pl.DataFrame) -> np.ndarray:
    """roberta-base reads the brief and the sentence together, after one pass of LoRA."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(folder := model_folder(MASKED_MODEL))
    calm = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    model = AutoModelForSequenceClassification.from_pretrained(folder, num_labels=1, **calm)
    model = get_peft_model(
        model, LoraConfig(task_type="SEQ_CLS", lora_alpha=16, target_modules=r".*encoder.*(query|key|value|dense)")
    )
    quantise_frozen_layers(model)

    def batches(drafts: pl.DataFrame) -> list[pl.DataFrame]:
        """Of like length, so that little is padding."""
        drafts = drafts.with_row_index().with_columns(brief=pl.Series(map(heading, drafts.to_dicts())))
        return list(drafts.sort(pl.concat_str("brief", "sentence").str.len_chars()).iter_slices(BATCH))

    def log_odds(batch: pl.DataFrame) -> torch.Tensor:
        return model(**tokenizer(*map(list, batch["brief", "sentence"]), padding=True, return_tensors="pt")).logits[
            :, 0
        ]

    steps = batches(learnt)
    optimiser = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], LEARNING_RATE)
    schedule = get_linear_schedule_with_warmup(optimiser, len(steps) // 10, len(steps))
    with progress("Training", len(steps), "steps") as advance:
        for batch in (steps[place] for place in torch.randperm(len(steps))):
            torch.binary_cross_entropy_with_logits(
                log_odds(batch), batch["usable"].to_torch().float()
            ).mean().backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            advance(1)
    scores = np.zeros(tested.height)
    with torch.no_grad():
        for batch in batches(tested):
            scores[batch["index"].to_numpy()] = log_odds(batch).numpy()
    return scores


def print_row(name: str, scores: np.ndarray, drafts: pl.DataFrame) -> None:
    quality, usable = drafts["quality"].to_numpy(), drafts["usable"].to_numpy()
    agreed, is_usable = usable != 0.5, usable > 0.5
    both = scale(np.column_stack([scores, np.log(quality / (1 - quality))]))
    joined = LogisticRegression().fit(both[agreed], is_usable[agreed]).decision_function(both)
    finalists = drafts.select(pl.col("quality") >= pl.col("quality").median().over(BRIEF)).to_series().to_numpy()

    def area(values: np.ndarray, rows: np.ndarray | slice = np.s_[:]) -> str:
        weights = np.concatenate([usable[rows], 1 - usable[rows]])  # each judge counts for half
        wanted = np.repeat([True, False], len(usable[rows]))
        return f"{roc_auc_score(wanted, np.tile(values[rows], 2), sample_weight=weights):.3f}"

    print(f"{name}: AUC {area(scores)}; joined {area(joined)}, and on the finalists {area(joined, finalists)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tested", type=int, default=2000)
    parser.add_argument("--learnt", type=int, default=4000)
    parser.add_argument("--only", choices=["larger", "cross-encoder"])
    options = parser.parse_args()

    keep_freed_memory()
    drafts = pl.read_csv(options.folder / "held-out.csv", infer_schema_length=None)
    drafts = drafts.group_by(KEY).agg(pl.col("quality", "usable").mean()).sort(pl.col("word").hash(0), *KEY)
    tested = drafts.head(options.tested)
    print_row("Today's checker", tested["quality"].to_numpy(), tested)
    if options.only != "cross-encoder":
        read = Readings(options.folder / "readings").load()
        print_row("A probe on the critic", probed([read[key][0] for key in tested[KEY].rows()], tested), tested)
        print_row(f"A probe on {LARGER}", probed(larger_states(tested), tested), tested)
    if options.only != "larger":
        others = drafts.join(tested, on="word", how="anti", maintain_order="left")
        learnt = others.sample(min(options.learnt, others.height), seed=0)
        print_row(f"A cross-encoder, from {learnt.height:,} drafts", cross_encoded(learnt, tested), tested)


if __name__ == "__main__":
    main()
