"""Makes two updates of HF's model on the simulated accelerator, and writes the counts after each."""

import json
import sys
from pathlib import Path

import numpy
import soundfile
import torch
from hf_steps import RATE, Updater
from simulated_device import SimulatedDevice
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only
from transformers import Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC

# Those of the model's functions that CUDA's autocast lists.
AUTOCAST = {
    **dict.fromkeys(
        (functional.linear, functional.conv1d, functional.scaled_dot_product_attention), torch.bfloat16
    ),
    **dict.fromkeys((functional.layer_norm, functional.log_softmax, functional.ctc_loss), torch.float32),
}


def launch_product(like):
    """Counts as one launch and no bytes, as wavtune's attention does each way."""
    like.new_empty(1, 1).mm(like.new_empty(1, 1))


class FusedAttention(torch.autograd.Function):
    """Gives zeros, laid out as a GPU's fused kernels lay out their results."""

    @staticmethod
    def forward(context, query, key, value):
        launch_product(query)
        return torch.empty_like(query)

    @staticmethod
    def backward(context, gradient):
        launch_product(gradient)
        return tuple(torch.empty_like(gradient) for _ in range(3))


class AsOnCuda(TorchFunctionMode):
    """PyTorch has neither autocast nor fused attention for the simulated device."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        def cast(tensor):
            return tensor.to(AUTOCAST[function]) if tensor.is_floating_point() else tensor

        if function in AUTOCAST:
            arguments, options = tree_map_only(torch.Tensor, cast, (arguments, options))
        if function is functional.scaled_dot_product_attention:
            return FusedAttention.apply(*arguments[:3])
        return function(*arguments, **options or {})


def collate(folder, clips):
    audio = [soundfile.read(clip["audio_filepath"])[0] for clip in clips]
    extractor = Wav2Vec2FeatureExtractor.from_pretrained(folder)
    batch = extractor(audio, sampling_rate=RATE, padding=True, return_tensors="pt")
    labels = [[1 + ord(letter) % 31 for letter in clip["text"]] for clip in clips]
    return {**batch, "labels": torch.tensor(labels)}


def main():
    request = json.loads(Path(sys.argv[1]).read_text())
    device = SimulatedDevice(request["module"])
    numpy.random.seed(0)  # for SpecAugment
    model = Wav2Vec2ForCTC.from_pretrained(request["model"], attn_implementation="sdpa", use_kernels=False)
    model.freeze_feature_encoder()
    updater = Updater(model.to("simulated"), "bf16")
    updater.autocast = AsOnCuda
    batch = collate(request["model"], request["clips"])
    totals = []
    for _ in range(2):
        loss, _ = updater.update([batch])
        totals.append(device.counts())
    if not loss.isfinite():
        sys.exit("HF's loss is not finite")
    Path(sys.argv[2]).write_text(json.dumps(totals))


if __name__ == "__main__":
    main()
