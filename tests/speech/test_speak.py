"""`speak` on real banks. One test has a real voice, and the others a scripted one."""

import json
import os
import subprocess
import sys
from unittest.mock import patch

import polars as pl
import pytest
import soundfile
from huggingface_hub.constants import HF_HOME

from speakeasy_batch.bank import open_bank
from speakeasy_batch.stages.speak import stage
from testbed.annotators import scripted_voice, speak
from testbed.banks import build_bank, decide, files_of, rows_of, write_rows
from testbed.command_line import speakeasy


@pytest.fixture
def bank(tmp_path):
    return build_bank(tmp_path / "bank", ["harbour", "borrow"], n=2, english="british")


def heard(bank):
    """What the files say, by the sentence or word that they are of."""
    stored = open_bank(bank).recordings
    pairs = [*stored.sentences.select("sentence", "file").rows(), *stored.words.select("word", "file").rows()]
    return {text: json.loads((bank / "audio" / file).read_bytes()) for text, file in pairs if file}


def test_a_real_voice_is_understood_and_reports_to_nobody(tmp_path):
    from testbed.listener import Listener

    sentence = "The children walked to the station after breakfast."
    bank = build_bank(tmp_path / "bank", ["station"], sentences={"station": [sentence]}, n=1)
    home = tmp_path / "home"
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home), "HF_HOME": HF_HOME}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    home.mkdir()
    command = [sys.executable, "-m", "speakeasy_batch", "speak", bank]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == "1 sentence and 1 word have recordings. Recorded now, by ljspeech: 2.\n"
    assert not list(home.rglob("*onnxruntime*"))  # where it queues what it sends

    file = bank / "audio" / open_bank(bank).recordings.sentences["file"].item()
    assert soundfile.info(file).format == "MP3"
    assert file.stat().st_size < 25_000
    listen = Listener()
    [text] = listen([soundfile.read(file)])
    assert len(set(listen.normalise(text).split()) & set(listen.normalise(sentence).split())) >= 6  # of 7


def test_each_sentence_and_word_is_recorded_once_in_the_banks_variety(bank):
    summary, _ = speak(bank)
    texts = {row["sentence"]: row["sentence"] for row in rows_of(bank)} | {"harbour": "harbour.", "borrow": "borrow."}
    assert heard(bank) == {key: {"voice": "cori", "text": text, "ipa": ""} for key, text in texts.items()}
    assert (summary.sentences, summary.words, summary.recorded) == (4, 2, 6)
    before = files_of(bank)
    assert speak(bank)[1] == []
    assert files_of(bank) == before


def test_an_update_records_only_what_changed_and_deletes_what_it_replaces(bank):
    speak(bank)
    edited, rejected = rows_of(bank, word="harbour")
    decide(bank, {edited["id"]: ("keep", "The harbour froze."), rejected["id"]: "reject"})
    assert edited["sentence"] not in heard(bank)
    build_bank(bank)
    [added] = [row["sentence"] for row in rows_of(bank, word="harbour", status="pending")]
    assert {script.text for script in speak(bank)[1]} == {"The harbour froze.", added}
    assert len(list((bank / "audio").iterdir())) == len(heard(bank)) == 7


def test_a_chosen_voice_is_remembered(bank):
    speak(bank)
    with scripted_voice():
        assert "is British, and the voice john is American" in speakeasy("speak", bank, "--voice", "JOHN").err
    build_bank(bank, n=3)
    assert len(speak(bank)[1]) == 2
    assert {each["voice"] for each in heard(bank).values()} == {"john"}


def test_a_stopped_run_keeps_its_work_and_a_failed_clip_is_tried_again(bank):
    def stopping(script):
        if "day" in script.text or "room" in script.text or "Page" in script.text:
            raise KeyboardInterrupt
        return script.text.encode()

    with patch.object(stage, "SHARD_CLIPS", 2), scripted_voice(stopping):
        assert "run the same command" in speakeasy("speak", bank).err
    with scripted_voice(lambda script: b"sound" if "harbour" in script.text else 1 / 0) as spoken:
        assert "error: 2" in speakeasy("speak", bank).out
    assert all(script.text.count(" ") for script in spoken)
    assert ["borrow" in script.text for script in speak(bank)[1]] == [True, True]


def test_what_cannot_be_said_is_counted(tmp_path):
    long = "The harbour " + "and the boats " * 50 + "sank."
    bank = build_bank(tmp_path / "bank", ["harbour"], sentences={"harbour": [long, "A harbour."]}, n=2)
    with scripted_voice(lambda script: b"sound" if script.text == "harbour." else None):
        for _ in range(2):
            out = speakeasy("speak", bank).out
            assert out.startswith("0 sentences and 1 word have") and "too_long: 1" in out and "nothing_to_say: 1" in out


def test_a_lists_own_ipa_and_recordings_win(tmp_path):
    (folder := tmp_path / "studio").mkdir()
    (folder / "quay one.MP3").write_bytes(b'{"voice": "ours"}')
    (tmp_path / "secret.mp3").write_bytes(b'{"voice": "outside"}')
    rows = [
        {"word": "quay", "IPA": "/kiː/", "Audio": "[sound:quay one.MP3]"},
        {"word": "buoy", "IPA": "/bɔɪ/", "Audio": "../secret.mp3"},
        {"word": "yacht", "IPA": "YOT", "Audio": ""},
    ]
    bank = build_bank(tmp_path / "bank", write_rows(tmp_path / "list.csv", rows), n=1)
    with scripted_voice():
        _, out, err = speakeasy("speak", bank, "--recordings", folder)
    assert "Your own recordings: 1. Words with your IPA: 2." in out
    assert "pronunciation of yacht" in err and "lacks: 1 (../secret.mp3)" in err
    assert speak(bank)[1] == []  # the copy stays without the folder
    found = heard(bank)
    assert (found["quay"], found["buoy"]["ipa"], found["yacht"]["ipa"]) == ({"voice": "ours"}, "bɔɪ", "")
    assert found[rows_of(bank, word="quay")[0]["sentence"]]["ipa"] == "kiː"

    rows[1]["IPA"] = "/ˈbuːi/"
    build_bank(bank, write_rows(tmp_path / "list.csv", rows))
    assert [script.ipa for script in speak(bank)[1]] == ["ˈbuːi", "ˈbuːi"]


def test_a_lost_file_and_a_damaged_table_are_made_again(bank):
    speak(bank)
    before = heard(bank)
    (bank / "audio" / open_bank(bank).recordings.sentences["file"][0]).unlink()
    (bank / "audio" / "notes.txt").write_text("A colleague's file.")
    (bank / "word_recordings" / "part-000001.parquet").write_bytes(b"PAR1")
    assert len(speak(bank)[1]) == 3
    assert heard(bank) == before and (bank / "audio" / "notes.txt").exists()
    assert json.loads(pl.read_parquet_metadata(bank / "recordings" / "part-000001.parquet")["speakeasy.recordings"])[
        "format_version"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--voice", "alba"], "Choose from cori (British), ljspeech (American), john (American)"),
        (["--voice", "lost.onnx"], "is not a file"),
        (["--voice", "bare.onnx"], "needs its settings beside it"),
        (["--voice", "german.onnx"], "does not speak English"),
        (["--voice", "broken.onnx"], "Cannot load the voice"),
        (["--recordings", "nowhere"], "takes a folder"),
    ],
)
def test_bad_input_is_one_message_and_changes_nothing(bank, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name, rules in (("bare", None), ("german", "de"), ("broken", "en")):
        (tmp_path / f"{name}.onnx").write_bytes(b"weights")
        if rules:
            (tmp_path / f"{name}.onnx.json").write_text(json.dumps({"espeak": {"voice": rules}}))
    speak(bank)
    before = files_of(bank)
    status, _, err = speakeasy("speak", bank, *arguments)
    assert (status, message in err, err.count("\n")) == (2, True, 1)
    assert files_of(bank) == before


def test_without_the_engine_it_says_what_to_install(bank):
    with patch("speakeasy_batch.speech.voices.find_spec", return_value=None):
        status, _, err = speakeasy("speak", bank)
    assert (status, ".[speech]" in err) == (2, True)


def test_a_retired_entry_comes_back_with_its_own_recording(tmp_path):
    (tmp_path / "quay.mp3").write_bytes(b'{"voice": "ours"}')
    rows = [{"word": "buoy", "Audio": ""}, {"word": "quay", "Audio": "quay.mp3"}]
    bank = build_bank(tmp_path / "bank", write_rows(tmp_path / "list.csv", rows), n=1)
    speak(bank, recordings=tmp_path)
    for listed in (rows[:1], rows):
        build_bank(bank, write_rows(tmp_path / "list.csv", listed), retire=True)
        speak(bank)
    assert heard(bank)["quay"] == {"voice": "ours"}
