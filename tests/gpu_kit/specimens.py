"""The models' shapes and the synthetic clips, at full size for a GPU and at a small one for a CPU."""

import json
import random
import string
import wave
from dataclasses import dataclass

import numpy as np

RATE = 16_000
TOKENS = ["<pad>", "<s>", "</s>", "<unk>", "|", "'", *string.ascii_uppercase]
LETTERS_PER_SECOND = 14

SHARED_KEYS = {
    "model_type": "wav2vec2",
    "vocab_size": len(TOKENS),
    "ctc_loss_reduction": "mean",
    "conv_dim": [512] * 7,
    "conv_kernel": [10, 3, 3, 3, 3, 2, 2],
    "conv_stride": [5, 2, 2, 2, 2, 2, 2],
    "num_conv_pos_embeddings": 128,
    "num_conv_pos_embedding_groups": 16,
    "final_dropout": 0.0,
    "layerdrop": 0.0,
}
# All heads are 64 wide, which FlashAttention takes.
BASE = {**SHARED_KEYS, "hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
XLSR_53 = {
    **SHARED_KEYS,
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_attention_heads": 16,
    "num_hidden_layers": 24,
    "feat_extract_norm": "layer",
    "do_stable_layer_norm": True,
    "conv_bias": True,
}
W2V_BERT = {
    "model_type": "wav2vec2-bert",
    **{key: SHARED_KEYS[key] for key in ("vocab_size", "ctc_loss_reduction", "final_dropout", "layerdrop")},
}


def regularised(dropout, mask_time_prob):
    dropouts = {f"{name}_dropout": dropout for name in ("attention", "activation", "hidden", "feat_proj")}
    return {**dropouts, "mask_time_prob": mask_time_prob, "mask_time_min_masks": 0}


@dataclass
class Size:
    narrowing: dict  # changes to every model's config
    compared_seconds: tuple  # of the shortest and the longest clip in the updates that are compared with HF's
    crowded_batch: tuple  # clips, and seconds of each, whose activations far outweigh a GPU's workspaces
    clip_seconds: float  # the mean of the timed clips
    batches: tuple  # clips in a timed update
    timed_seconds: float  # the least that a speed is measured for
    product_rows: int


FULL = Size({}, (0.5, 4), (96, 5), 10, (4, 10, 40), 2, 8192)
SMALL = Size(
    {
        "hidden_size": 128,
        "intermediate_size": 128,
        "num_attention_heads": 2,
        "num_hidden_layers": 2,
        "conv_dim": [16] * 7,
        "num_conv_pos_embeddings": 8,
    },
    compared_seconds=(0.2, 0.4),
    crowded_batch=(16, 2),
    clip_seconds=1,
    batches=(1, 2, 3),
    timed_seconds=0,
    product_rows=64,
)


def write_vocabulary(model):
    model.mkdir(exist_ok=True)
    (model / "vocab.json").write_text(json.dumps({token: index for index, token in enumerate(TOKENS)}))


def write_sound(file, seconds):
    """Noise, and a tone whose pitch changes ten times a second."""
    count = round(seconds * RATE)
    generator = np.random.default_rng(count)
    pitch = np.repeat(generator.uniform(0.03, 0.6, count // 1600 + 1), 1600)[:count]
    sound = 0.3 * np.sin(np.cumsum(pitch)) + generator.uniform(-0.1, 0.1, count)
    with wave.open(str(file), "wb") as audio:
        audio.setparams((1, 2, RATE, 0, "NONE", ""))
        audio.writeframes((sound * 2**15).astype("<i2").tobytes())
    return str(file)


def text_for(seconds):
    generator = random.Random(seconds)
    count = max(1, int(seconds * LETTERS_PER_SECOND))
    letters = "".join(generator.choices(string.ascii_uppercase, k=count - count // 5))
    return " ".join(letters[first : first + 4] for first in range(0, len(letters), 4))


def whole_clips(folder, durations):
    return [
        {"audio_filepath": write_sound(folder / f"{index}.wav", seconds), "text": text_for(seconds)}
        for index, seconds in enumerate(durations)
    ]


def cut_clips(folder, durations):
    """Overlapping pieces of one recording, so that hours of clips take no time to write."""
    recording = write_sound(folder / "recording.wav", max(durations) + 0.01 * (len(durations) + 1))
    return [
        {
            "audio_filepath": recording,
            "offset": 0.01 * (index + 1),
            "duration": seconds,
            "text": text_for(seconds),
        }
        for index, seconds in enumerate(durations)
    ]


def write_manifest(folder, clips):
    file = folder / "clips.jsonl"
    file.write_text("".join(json.dumps(clip) + "\n" for clip in clips))
    return file
