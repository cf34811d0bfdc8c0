"""The models that inference.py times, each as an HF folder with the peer's two graphs in it."""

import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic

BASE = "facebook/wav2vec2-base-960h"
BERT = "facebook/w2v-bert-2.0"
CLASSES = 32


def large():
    """XLS-R 300M's architecture. Random weights take the same time."""
    config = transformers.Wav2Vec2Config(
        hidden_size=1024,
        num_hidden_layers=24,
        num_attention_heads=16,
        intermediate_size=4096,
        feat_extract_norm="layer",
        conv_bias=True,
        do_stable_layer_norm=True,
        vocab_size=CLASSES,
    )
    return transformers.Wav2Vec2ForCTC(config)


def bert(layers):
    return transformers.Wav2Vec2BertForCTC.from_pretrained(BERT, vocab_size=CLASSES, num_hidden_layers=layers)


MODELS = {
    "base": lambda: transformers.Wav2Vec2ForCTC.from_pretrained(BASE),
    "large": large,
    "bert": lambda: bert(24),
    "short_bert": lambda: bert(14),
}


def make(name, folder):
    """Keeps what an earlier run has left in `folder`."""
    if (folder / "int8.onnx").exists():
        return
    model = MODELS[name]().eval()
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(BASE).save_pretrained(folder)
    is_bert = "bert" in name
    transformers.AutoFeatureExtractor.from_pretrained(BERT if is_bert else BASE).save_pretrained(folder)
    torch.onnx.export(
        model,
        torch.randn((1, 100, 160) if is_bert else (1, 32_000)),
        str(folder / "fp32.onnx"),
        input_names=["x"],
        dynamic_axes={"x": {1: "time"}},
        opset_version=17,
        dynamo=False,
    )
    # ONNX Runtime's int8 convolutions are slower than its fp32 ones.
    quantize_dynamic(
        folder / "fp32.onnx",
        folder / "int8.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        weight_type=QuantType.QInt8,
    )
