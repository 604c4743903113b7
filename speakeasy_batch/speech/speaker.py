"""A Piper voice, loaded: scripts in, MP3 out. This file alone imports the engine, which is under the GPL."""

import io
import os
from pathlib import Path

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import soundfile
from piper import PiperConfig, PiperVoice
from piper.phonemize_espeak import EspeakPhonemizer

from speakeasy_batch.errors import InputError
from speakeasy_batch.speech.pronouncer import Pronouncer
from speakeasy_batch.speech.script import Script
from speakeasy_batch.speech.voices import read_config

PEAK = 0.89  # 1 dB under full scale, since an MP3 overshoots
COMPRESSION = 0.8  # 40 kbit/s at 22 kHz
MARGIN_SECONDS = 0.1  # of silence at each end, since players clip the start


class Speaker:
    def __init__(self, weights: Path, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # or other work would stall it
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()  # in case the caller had imported it already
        settings = read_config(weights)
        try:
            session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
            self._voice = PiperVoice(session, PiperConfig.from_dict(settings))
        except Exception as error:  # the runtime's errors share no other class
            raise InputError(f"Cannot load the voice {weights}: {str(error).strip().splitlines()[0]}") from error
        self._engine = EspeakPhonemizer()
        self.pronounce = Pronouncer(self._phonemes)

    def record(self, script: Script) -> bytes | None:
        """None if there is nothing in it to say."""
        config = self._voice.config
        phonemes = [phoneme for phoneme in self.pronounce(script) if phoneme in config.phoneme_id_map]
        if not any(map(str.isalpha, phonemes)):
            return None
        samples = np.asarray(self._voice.phoneme_ids_to_audio(self._voice.phonemes_to_ids(phonemes)))
        samples = np.pad(samples * PEAK / max(np.abs(samples).max(), 1e-6), int(MARGIN_SECONDS * config.sample_rate))
        file = io.BytesIO()
        soundfile.write(
            file, samples, config.sample_rate, format="MP3", bitrate_mode="CONSTANT", compression_level=COMPRESSION
        )
        return file.getvalue()

    def _phonemes(self, text: str) -> str:
        return " ".join("".join(each) for each in self._engine.phonemize(self._voice.config.espeak_voice, text)).strip()
