"""The local translator: its decoder against transformers', and a real small model."""

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from speakeasy_batch import activity
from speakeasy_batch.decoding.beams import BeamSearch
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.translation.checks import checked
from speakeasy_batch.translation.local import LocalTranslator
from speakeasy_batch.translation.prompt import Source, messages_for
from speakeasy_batch.words.languages import language_of
from speakeasy_batch.writers.replies import Reply
from testbed.tiny_models import tiny_llama, tiny_model

SMALL, CPU, SPANISH = "HuggingFaceTB/SmolLM2-135M-Instruct", torch.device("cpu"), language_of("es")


def test_a_real_model_writes_what_transformers_does_from_the_servers_messages():
    sources = [Source("The dog is big."), Source("I book a room.", "book", "reservar")]
    translate = LocalTranslator(LanguageModel.load(SMALL, "float32", CPU, "chat"), SPANISH, beams=1)
    activity.begin_shard()
    replies, share = translate(sources), activity.report().share
    activity.end_shard()
    assert share > 0.8
    folder = model_folder(SMALL)
    tokenizer, network = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder).float()
    for source, reply in zip(sources, replies, strict=True):
        prompt = tokenizer.apply_chat_template(
            messages_for(source, SPANISH), add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        tokens = network.generate(**prompt, do_sample=False, max_new_tokens=source.most_tokens)
        expected = tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
        assert reply.text == expected.partition("\n")[0] != ""


def test_the_general_path_writes_what_transformers_does(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(model_folder("openai-community/gpt2", weights=False))
    folder = tiny_model(tmp_path, "phi3", tokenizer, tie_word_embeddings=False)
    prompts, limits = [[5, 6, 7], [5, 6, 8, 9], [5, 6, 3], [5] * 2048], [4, 6, 2, 3]
    model = LanguageModel.load(str(folder), "float32", CPU).transformer
    network = AutoModelForCausalLM.from_pretrained(folder)
    expected = [
        network.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=most)[0, len(prompt) :].tolist()
        for prompt, most in zip(prompts[:3], limits, strict=False)
    ]
    ends = torch.zeros(len(tokenizer), dtype=torch.bool)
    ends[expected[1][2]] = True
    written = BeamSearch(model, ends, 1).decode(prompts, limits)
    assert written == [(expected[0], False), (expected[1][:3], True), (expected[2], False), ([], False)]


def test_beams_find_what_transformers_beams_do(tmp_path):
    folder = tiny_llama(tmp_path, tie_word_embeddings=False)
    network, prompts = AutoModelForCausalLM.from_pretrained(folder), [[5, 6, 7], [5, 6, 8, 9], [5, 2]]
    by_width = {
        width: [
            network.generate(torch.tensor([one]), num_beams=width, max_new_tokens=6)[0, len(one) :].tolist()
            for one in prompts
        ]
        for width in (1, 4)
    }
    model = LanguageModel.load(str(folder), "float32", CPU).transformer
    written = BeamSearch(model, torch.zeros(len(model.embeddings), dtype=torch.bool), 4).decode(prompts, [6] * 3)
    assert [tokens for tokens, _ in written] == by_width[4] != by_width[1]


def test_an_overflow_is_an_error_that_names_a_remedy(tmp_path):
    model = LanguageModel.load(str(tiny_llama(tmp_path)), "float32", CPU).transformer
    model.embeddings = model.embeddings.index_fill(0, torch.tensor([7]), torch.inf)
    with pytest.raises(InputError, match=r"not a number.*--gpus-per-worker 0"):
        BeamSearch(model, torch.zeros(len(model.embeddings), dtype=torch.bool), 4).decode([[5, 6], [5, 7]], [3, 3])


@pytest.mark.parametrize(
    ("reply", "text", "flag"),
    [
        ("**Spanish:** «Tom vive en Boston.»", "Tom vive en Boston.", None),
        ('```json\n{"english": "x", "spanish": "Tom vive en Boston."}\n```', "Tom vive en Boston.", None),
        ("Here is the translation:\n\nTom vive\x1b en Boston.\n\nI hope this helps!", "Tom vive en Boston.", None),
        ("汤姆住在波士顿。", "汤姆住在波士顿。", None),
        ("...", "...", "empty"),
        ("Tom lives en Boston.", "Tom lives en Boston.", "untranslated"),
        ("Tom vive en Boston. " * 4, ("Tom vive en Boston. " * 4).strip(), "far_in_meaning"),
    ],
)
def test_a_reply_is_stripped_or_flagged(reply, text, flag):
    [found] = checked([Source("Tom lives in Boston.")], [Reply(reply)], SPANISH, None)
    assert (found.text, found.flag) == (text, flag)
