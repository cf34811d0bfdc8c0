"""Runs model folders in HF, ONNX Runtime and sherpa-onnx. Questions are as in wav2vec2.py."""

import json
import re
import sys
from pathlib import Path

import onnx
import onnxruntime
import sherpa_onnx
import torch
from transformers import AutoFeatureExtractor, AutoTokenizer, pipeline
from wav2vec2_model import make, open_model, read_wav


def inputs_of(folder, audio):
    extractor = AutoFeatureExtractor.from_pretrained(folder)
    values = extractor(read_wav(audio), sampling_rate=16000, return_tensors="np", pad_to_multiple_of=None)
    return extractor.model_input_names[0], values[extractor.model_input_names[0]]


def hf_logits(folder, audio):
    model = open_model(folder)
    return [model(torch.tensor(inputs_of(folder, one)[1])).logits.flatten().tolist() for one in audio]


def run_graph(folder, file, audio):
    """A batch has each clip twice. Samples go in as they are read."""
    onnx.checker.check_model(Path(folder) / file, full_check=True)
    session = onnxruntime.InferenceSession(Path(folder) / file)
    for one in audio:
        name, values = inputs_of(folder, one)
        values = read_wav(one)[None] if name == "input_values" else values
        yield session.run(["logits"], {name: values.repeat(2, axis=0)})[0][1]


def onnx_logits(folder, file, audio):
    return [logits.flatten().tolist() for logits in run_graph(folder, file, audio)]


def plain(text):
    """Each program has its own way to show the special tokens, which stand for no text."""
    return " ".join(re.sub("<[^>]*>|\\[[^]]*]", "", text).split())


def onnx_texts(folder, audio):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return [plain(tokenizer.decode(logits.argmax(-1))) for logits in run_graph(folder, "model.onnx", audio)]


def pipeline_texts(folder, audio):
    recogniser = pipeline("automatic-speech-recognition", model=folder, device="cpu")
    return [plain(recogniser(read_wav(one))["text"]) for one in audio]


def sherpa_texts(folder, audio):
    recogniser = sherpa_onnx.OfflineRecognizer.from_omnilingual_asr_ctc(
        model=f"{folder}/model.onnx", tokens=f"{folder}/tokens.txt"
    )
    streams = [recogniser.create_stream() for _ in audio]
    for stream, one in zip(streams, audio, strict=True):
        stream.accept_waveform(16000, read_wav(one))
    recogniser.decode_streams(streams)
    return [plain(stream.result.text) for stream in streams]


functions = (make, hf_logits, onnx_logits, onnx_texts, pipeline_texts, sherpa_texts)
operations = {function.__name__: function for function in functions}
json.dump([operations[question.pop("op")](**question) for question in json.load(sys.stdin)], sys.stdout)
