"""Makes HF's models and has them hear a clip. It needs no Trainer, so the GPU kit can use it too."""

import sys
import wave
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from transformers import (
    AutoConfig,
    AutoModelForAudioClassification,
    AutoModelForCTC,
    SeamlessM4TFeatureExtractor,
    Wav2Vec2FeatureExtractor,
    Wav2Vec2ForPreTraining,
)


def kind_of(config):
    classifies = "Classification" in str(config.architectures)
    return AutoModelForAudioClassification if classifies else AutoModelForCTC


def extractor_for(config):
    if config.model_type == "wav2vec2-bert":
        return SeamlessM4TFeatureExtractor()
    return Wav2Vec2FeatureExtractor()


def open_model(folder, **changes):
    return kind_of(AutoConfig.from_pretrained(folder)).from_pretrained(folder, **changes)


def make(folder, config, pretraining=False, spread=0.1):
    """A random model. A pre-training one is saved as XLSR-53 is: a pickle, with the old weight-norm names."""
    torch.manual_seed(0)
    config = AutoConfig.for_model(**config)
    model = Wav2Vec2ForPreTraining(config) if pretraining else kind_of(config).from_config(config)
    with torch.no_grad():
        # Biases start as zeros and norms as ones, which would hide their being swapped or ignored.
        for weight in model.parameters():
            weight.add_(spread * torch.randn_like(weight))
    if pretraining:
        model.config.save_pretrained(folder)
        old = {
            "parametrizations.weight.original0": "weight_g",
            "parametrizations.weight.original1": "weight_v",
        }
        state = model.state_dict()
        for new_name, old_name in old.items():
            state = {name.replace(new_name, old_name): weight for name, weight in state.items()}
        torch.save(state, Path(folder) / "pytorch_model.bin")
    else:
        model.save_pretrained(folder)
    extractor_for(config).save_pretrained(folder)


def read_wav(file):
    with wave.open(str(file)) as audio:
        return np.frombuffer(audio.readframes(audio.getnframes()), np.int16).astype(np.float32) / 2**15


def hear(model, clip, skipped_layers=()):
    """HF's output for one clip, with the clip's own SpecAugment masks and without the given layers."""
    masks = [np.array([clip[axis]], dtype=bool) for axis in ("time_mask", "feature_mask") if axis in clip]
    sys.modules[model.__module__]._compute_mask_indices = lambda *args, **kwargs: masks.pop(0)
    samples = read_wav(clip["audio"])
    # Unpadded, so that an odd number of filter banks gives no masked frame.
    inputs = extractor_for(model.config)(
        samples, sampling_rate=16000, return_tensors="pt", pad_to_multiple_of=None
    )
    values = inputs[model.main_input_name]
    encoder = model.base_model.encoder
    layers = encoder.layers
    encoder.layers = torch.nn.ModuleList(layer for i, layer in enumerate(layers) if i not in skipped_layers)
    try:
        return model(values.to(model.device), labels=torch.tensor([clip["labels"]], device=model.device))
    finally:
        encoder.layers = layers


def save(tensors, file):
    save_file({name: tensor.detach().contiguous() for name, tensor in tensors.items()}, file)
