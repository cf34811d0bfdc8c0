"""Makes two updates of HF's model on the simulated accelerator, and writes the counts after each.

The Trainer knows no such device, so this takes the steps that it takes on a GPU with --bf16.
"""

import json
import sys
from pathlib import Path

import numpy
import soundfile
import torch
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
    def __torch_function__(self, function, types, arguments=(), options=None):
        def cast(tensor):
            return tensor.to(AUTOCAST[function]) if tensor.is_floating_point() else tensor

        if function in AUTOCAST:
            arguments, options = tree_map_only(torch.Tensor, cast, (arguments, options))
        if function is functional.scaled_dot_product_attention:
            return FusedAttention.apply(*arguments[:3])
        return function(*arguments, **options or {})


def collate(folder, clips):
    audio, rates = zip(*(soundfile.read(clip["audio_filepath"]) for clip in clips), strict=True)
    extractor = Wav2Vec2FeatureExtractor.from_pretrained(folder)
    batch = extractor(list(audio), sampling_rate=rates[0], padding=True, return_tensors="pt")
    return {
        **batch,
        "labels": torch.tensor([[1 + ord(letter) % 31 for letter in clip["text"]] for clip in clips]),
    }


def main():
    request = json.loads(Path(sys.argv[1]).read_text())
    device = SimulatedDevice(request["module"])
    numpy.random.seed(0)  # for SpecAugment
    model = Wav2Vec2ForCTC.from_pretrained(request["model"], attn_implementation="sdpa", use_kernels=False)
    model.train().to("simulated")
    model.freeze_feature_encoder()
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, weight_decay=0, fused=True)
    batch = collate(request["model"], request["clips"])
    totals = []
    for _ in range(2):
        inputs = {name: values.to("simulated") for name, values in batch.items()}
        with AsOnCuda():
            loss = model(**inputs).loss
        loss.backward()
        # The Trainer asks both, for its logging_nan_inf_filter.
        if torch.isnan(loss) or torch.isinf(loss):
            sys.exit("HF's loss is not finite")
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        model.zero_grad()
        totals.append(device.counts())
    Path(sys.argv[2]).write_text(json.dumps(totals))


if __name__ == "__main__":
    main()
