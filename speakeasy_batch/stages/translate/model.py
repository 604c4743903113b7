"""Which model translates, checked before any weights load."""

from functools import partial
from pathlib import Path

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.hub import Revisions, cached_folder, model_folder
from speakeasy_batch.models.sources import BUILT_IN_MODELS, resolve_model
from speakeasy_batch.progress import narrating, say
from speakeasy_batch.settings import SERVED, Settings
from speakeasy_batch.stages.loading import loading
from speakeasy_batch.stages.preflight import gpu_memory
from speakeasy_batch.words.languages import Language

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
DEFAULT_LANGUAGES = {"es": "Spanish", "fr": "French", "de": "German", "it": "Italian", "pt": "Portuguese"}


def choose_model(given: str | None, remembered: str | None, language: Language, *, has_endpoint: bool) -> str:
    """`remembered` last translated the bank into this language. A server's model has SERVED in front."""
    if given is not None and not given.strip():
        raise InputError("--model needs a model's name.")
    if has_endpoint:
        if not (given or (remembered or "").startswith(SERVED)):
            raise InputError("--endpoint needs the name of the server's model: add --model NAME.")
        return SERVED + (given or remembered or "").removeprefix(SERVED)
    if given in BUILT_IN_MODELS:
        raise InputError(f"{given} writes only English examples. Leave out --model, or give a chat model.")
    if given and not given.startswith(SERVED) and SERVED + given != remembered:
        is_folder = (folder := Path(given).expanduser()).is_dir()
        resolve_model(given)
        return str(folder.absolute()) if is_folder else given
    if given or remembered:
        return SERVED + given.removeprefix(SERVED) if given else remembered or ""
    if language.base not in DEFAULT_LANGUAGES:
        raise InputError(
            f"The default model knows {', '.join(DEFAULT_LANGUAGES.values())}, and not {language.name}. Give a model "
            "that does: --model NAME for one on this machine, or --endpoint URL --model NAME for a server's. Or write "
            f"the translations in a review sheet's column translation_{language.code}."
        )
    return DEFAULT_MODEL


@narrating()
@loading("looking at the model")
def check_local(name: str, recorded: Revisions, local_device: str | None) -> dict[str, str]:
    """Fetch the model, and refuse one that could not load. Returns its revision, by its name on the hub."""
    import torch

    from speakeasy_batch.models.families import supported_config
    from speakeasy_batch.models.gpu import default_device
    from speakeasy_batch.models.language_model import check_room, precision_for
    from speakeasy_batch.models.pretrained import load_tokenizer

    source = resolve_model(name, recorded)
    config = supported_config(source.base, source.revision)
    if not load_tokenizer(source).chat_template:
        raise InputError(f"{name} has no chat template, so it cannot be asked to translate. Give a chat model.")
    if local_device:
        need = partial(gpu_memory, Settings(model=name, ranking=False), recorded)
        device = default_device(need) if local_device == "any" else torch.device("cpu")
        check_room(source, config, precision_for(config, "auto", device), device)
        if not cached_folder(source.base, source.revision):
            say(f"Downloading {source.base}. That happens once.")
            model_folder(source.base, source.revision)
    revision = resolve_model(name, recorded).revision
    return {source.base: revision} if revision else {}
