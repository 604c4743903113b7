"""Translations by a model on this machine."""

from collections.abc import Sequence
from dataclasses import replace

from speakeasy_batch.activity import phase
from speakeasy_batch.decoding.beams import BeamSearch
from speakeasy_batch.decoding.loop import shared_start
from speakeasy_batch.decoding.vocabulary import Vocabulary
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.translation.prompt import Source, conversation
from speakeasy_batch.words.languages import Language
from speakeasy_batch.writers.replies import Reply

BEAMS = 4
TOKENS_A_CHARACTER = 0.25  # that a beam runs, as a rule, for each one of the English


class LocalTranslator:
    def __init__(self, model: LanguageModel, language: Language, beams: int = BEAMS) -> None:
        transformer = model.transformer
        self._prompts = replace(model.prompts, conversation=conversation(language))
        self._vocabulary = Vocabulary(model.prompts.tokenizer, len(transformer.embeddings), transformer.device)
        self._decoder, self._beams = BeamSearch(transformer, self._vocabulary.ends, beams), beams

    def __call__(self, sources: Sequence[Source]) -> list[Reply]:
        prompts = [self._prompts.chat_prompt(source.request) for source in sources]
        shared = len(shared_start(list(prompts)))
        read = sum(len(prompt) - shared for prompt in prompts)  # a worker reads the instruction only once
        to_write = self._beams * TOKENS_A_CHARACTER * sum(len(source.sentence) for source in sources)
        phase("writing", (0.0, 1.0), read + to_write, "tokens")
        written = self._decoder.decode(prompts, [source.most_tokens for source in sources])
        return [Reply(self._vocabulary.text(tokens).partition("\n")[0], is_cut=not ended) for tokens, ended in written]
