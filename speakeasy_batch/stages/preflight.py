"""What the driver asks of the models before any worker loads them."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from speakeasy_batch.corpus.index import BUILT_IN, read_corpus_manifest
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.families import beyond_fast_path, context_length, supported_config
from speakeasy_batch.models.hub import NO_REVISIONS, PINNED, Revisions, cached_folder, known_revision, model_folder
from speakeasy_batch.models.quantised import check_method
from speakeasy_batch.models.sources import BUILT_IN_MODELS, CRITIC, MASKED_MODEL, ModelSource, resolve_model
from speakeasy_batch.progress import narrating, say
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.loading import GIB, loading
from speakeasy_batch.words.entry import Entry


def fingerprints(settings: Settings) -> dict[str, str]:
    """The model, vectors and corpus by their content, so that a moved file is the same file. Imports no torch."""
    model = None if settings.is_served else resolve_model(settings.model)
    return {
        "model": model.fingerprint if model else settings.model,
        "model_setup": model.setup_fingerprint if model else "",
        "vectors": _file_fingerprint(settings.vectors) if settings.vectors else "built-in",
        "corpus": _corpus_manifest(settings)["fingerprint"],
    }


def corpus_coverage(settings: Settings) -> dict[str, Any]:
    manifest = _corpus_manifest(settings)
    return {name: manifest[name] for name in ("source", "sentences", "reference_fingerprint")}


def _corpus_manifest(settings: Settings) -> dict[str, Any]:
    return read_corpus_manifest(Path(settings.corpus) if settings.corpus else BUILT_IN)


def revisions_of(settings: Settings, recorded: Revisions) -> dict[str, str]:
    """The commit of each hub model that the settings need. One that is neither pinned nor fetched has none yet."""
    sources = [resolve_model(CRITIC)] if settings.ranking else []
    if MASKED_MODEL in checker_models(settings):
        sources.append(resolve_model(MASKED_MODEL))
    sources.append(resolve_model(settings.perplexity_model, recorded))
    sources += [] if settings.is_served else [resolve_model(settings.model, recorded)]
    found = {source.base: source.revision for source in sources}
    found[settings.sbert_model] = recorded.get(settings.sbert_model) or known_revision(settings.sbert_model)
    return {name: revision for name, revision in sorted(found.items()) if revision}


def check_models(settings: Settings, revisions: Revisions, local_device: str | None = "any") -> None:
    """Fetch the models, and raise InputError if they or the vectors could not be loaded.

    `local_device` is the runner's. On a cluster, each worker sizes up a team's own writer, and fetches it if it fits.
    """
    if not _are_known_to_load(settings):
        with narrating(), loading("looking at the models"):
            _try_models(settings, revisions, local_device)
    if settings.model in BUILT_IN_MODELS:
        fetch_models([settings.model], revisions)
    check_scorers(settings, revisions)


def check_scorers(settings: Settings, revisions: Revisions) -> None:
    """The same for the corpus and the models that every score needs."""
    _corpus_manifest(settings)
    fetch_models([settings.perplexity_model], revisions)
    model_folder(settings.sbert_model, revisions.get(settings.sbert_model))


def checker_models(settings: Settings) -> list[str]:
    """The checker was fitted to its own models, whichever the settings name."""
    if settings.ranking:
        return [CRITIC, MASKED_MODEL, Settings.sbert_model]
    return [MASKED_MODEL] * ("wrong_pos" in settings.gates)


def fetch_models(names: Iterable[str], revisions: Revisions = NO_REVISIONS) -> None:
    for name in names:
        source = resolve_model(name, revisions)
        model_folder(source.base, source.revision)


def _are_known_to_load(settings: Settings) -> bool:
    """The usual choices need only be fetched, which spares the driver the seconds that torch takes to import."""
    usual = Settings()
    same = all(getattr(settings, name) == getattr(usual, name) for name in ("prompt", "vectors", "perplexity_model"))
    return same and settings.model in BUILT_IN_MODELS and settings.precision != "int8"


def _try_models(settings: Settings, revisions: Revisions, local_device: str | None) -> None:
    import torch

    from speakeasy_batch.models.hardware import choose_precision
    from speakeasy_batch.models.language_model import check_weights, prompt_format
    from speakeasy_batch.writers.vectors import read_vector_file

    if settings.vectors:
        read_vector_file(settings.vectors, limit=100)
    choose_precision(settings.precision, torch.device("cpu"))
    _try_writer(settings, revisions, local_device)
    source = resolve_model(settings.perplexity_model, revisions)
    check_weights(source, supported_config(source.base, source.revision))
    prompt_format(source, "auto")


def _try_writer(settings: Settings, revisions: Revisions, local_device: str | None) -> None:
    """Its weights come last, since all else is known without them."""
    import torch

    from speakeasy_batch.models.gpu import default_device
    from speakeasy_batch.models.language_model import check_room, check_weights, precision_for, prompt_format

    source = resolve_model(settings.model, revisions)
    config = supported_config(source.base, source.revision)
    check_method(source.base, config)
    device = default_device(lambda: gpu_memory(settings, revisions)) if local_device == "any" else torch.device("cpu")
    precision = precision_for(config, settings.precision, device)
    if local_device and settings.model not in BUILT_IN_MODELS:
        check_room(source, config, precision, device)
    needed = len(prompt_format(source, settings.prompt).prompt(Entry("word"))) + settings.max_tokens
    if needed > context_length(config):
        raise InputError(
            f"{source.base} reads at most {context_length(config):,} tokens, and a prompt with its sentence takes "
            f"{needed:,}. Use a shorter prompt format, or fewer max_tokens."
        )
    if local_device or cached_folder(source.base, source.revision):
        check_weights(source, config)
    if reason := beyond_fast_path(config):
        say(f"{source.base} {reason}, so it writes through transformers' own forward pass, which is slower.")


def worker_memory(settings: Settings, revisions: Revisions) -> int:
    """About how many bytes a worker that writes and scores needs on a CPU, at its peak."""
    source = resolve_model(settings.model, revisions)
    scorers = scorer_memory(settings, own_critic=settings.model != CRITIC)
    size = _bytes_a_weight(settings.precision)
    if source.base in PINNED:
        weights = _weight_count(source) * size
    else:
        from speakeasy_batch.models.size import weight_bytes

        config = supported_config(source.base, source.revision)
        if beyond_fast_path(config):
            size = 4 if settings.precision == "auto" else size  # a worker's CPU may lack bfloat16
            return weight_bytes(source.base, config, size) + 2 * GIB + scorers
        weights = weight_bytes(source.base, config, size)
    return int(weights + min(4 * weights, 0.9 * GIB)) + scorers


def gpu_memory(settings: Settings, revisions: Revisions, *, writes: bool = True) -> int:
    """The fewest bytes that the same worker, or one that only scores, needs on a GPU. More gives larger batches."""
    from speakeasy_batch.models.gpu import GPU
    from speakeasy_batch.models.language_model import precision_for
    from speakeasy_batch.models.size import BYTES_A_WEIGHT, weight_bytes

    names = {settings.model} if writes else set()
    if settings.ranking:
        names.add(CRITIC)
    needed = 2 * GIB  # for CUDA itself, the small scorers and a small batch
    for name in names:
        source = resolve_model(name, revisions)
        config = supported_config(source.base, source.revision)
        precision = precision_for(config, "auto", GPU) if settings.precision == "auto" else settings.precision
        needed += weight_bytes(source.base, config, BYTES_A_WEIGHT[precision])
    return needed


def scorer_memory(settings: Settings, *, own_critic: bool = True) -> int:
    scorers = 1.4 + (0.3 if MASKED_MODEL in checker_models(settings) else 0)
    critic = 1.9 * _bytes_a_weight(settings.precision) / _bytes_a_weight("int8")
    return int((scorers + (critic if settings.ranking and own_critic else 0)) * GIB)


def _bytes_a_weight(precision: str) -> float:
    """On a CPU, where `auto` is int8."""
    return {"float32": 4, "bfloat16": 2, "float16": 2}.get(precision, 1.15)


def _weight_count(source: ModelSource) -> int:
    """Of a pinned model, with no torch."""
    if not (folder := cached_folder(source.base, source.revision)):
        return 2 * 10**9  # not fetched yet
    config = json.loads(Path(folder, "config.json").read_text(encoding="utf-8"))
    width = config.get("hidden_size") or config.get("n_embd", 768)
    layers = config.get("num_hidden_layers") or config.get("n_layer", 12)
    inner = 3 * config["intermediate_size"] if "intermediate_size" in config else 8 * width
    return int(layers * width * (4 * width + inner) + width * config.get("vocab_size", 50_000))


def _file_fingerprint(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise InputError(f"Cannot read the vectors in {path}: {error.strerror}.") from error
