"""Mean KL(fast || float32) over the whole vocabulary, at every token of a prepared corpus's held-out sentences.

python -m benchmarks.faithfulness CORPUS --model speakeasy-gpt2 --sentences 500 [--kernels vnni x86 portable]

Any x86 CPU with AVX2 can do the arithmetic of all three kernels. Without VNNI, it makes `vnni`'s sums in two halves.
"""

import argparse
from pathlib import Path

import polars as pl
import pytest
import torch

from speakeasy_batch.models.gpu import default_device
from speakeasy_batch.models.hardware import int8_kernels
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.transformer import Transformer, causal_attention
from speakeasy_batch.words.entry import Entry
from testbed.kernels import KERNELS, use_kernels


def log_probs(model: Transformer, ids: torch.Tensor, scored: torch.Tensor) -> torch.Tensor:
    positions = torch.arange(ids.shape[1], device=model.device).expand_as(ids)
    return model.logits(model.forward(ids, positions, causal_attention)[0][scored]).float().log_softmax(-1)


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="speakeasy-gpt2")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--sentences", type=int, default=500)
    parser.add_argument("--kernels", nargs="+", choices=KERNELS, default=[int8_kernels()])
    options = parser.parse_args()

    device = default_device()
    exact = LanguageModel.load(options.model, "float32", device)
    rows = pl.read_parquet(options.corpus / "heldout.parquet").head(options.sentences).select("word", "sentence").rows()
    texts = [(exact.prompts.prompt(Entry(word)), exact.prompts.completion(sentence)[:-1]) for word, sentence in rows]
    texts.sort(key=lambda text: len(text[0] + text[1]))
    batches = []
    for batch in (texts[start : start + 20] for start in range(0, len(texts), 20)):
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(a + b) for a, b in batch], batch_first=True).to(device)
        places = torch.arange(ids.shape[1])
        scored = torch.stack([(places >= len(a) - 1) & (places < len(a + b)) for a, b in batch]).to(device)
        batches.append((ids, scored, log_probs(exact.transformer, ids, scored)))
    del exact
    for kernels in options.kernels:
        with pytest.MonkeyPatch.context() as patches:
            use_kernels(kernels, patches)
            fast, divergences = LanguageModel.load(options.model, options.precision, device).transformer, []
            for ids, scored, reference in batches:
                ours = log_probs(fast, ids, scored)
                divergences.append((ours.exp() * (ours - reference)).sum(-1))
        print(f"{kernels}: mean KL {torch.cat(divergences).mean():.4f} over {len(texts)} sentences", flush=True)


if __name__ == "__main__":
    main()
