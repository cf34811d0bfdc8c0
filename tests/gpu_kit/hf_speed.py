"""Times HF on the kit's workloads, with one model for them all.

HF gets its training batches padded beforehand, in pinned memory, so its time includes no reading.
"""

import gc
import resource
import time
from functools import cache
from pathlib import Path

import torch
from hf_request import answer, request
from hf_steps import DTYPES, RATE, Updater, collate, input_of, transcribe
from transformers import (
    Wav2Vec2BertProcessor,
    Wav2Vec2CTCTokenizer,
    Wav2Vec2FeatureExtractor,
    Wav2Vec2Processor,
)
from wav2vec2_model import extractor_for, open_model, read_wav
from workloads import is_timed_enough, seconds_per_epoch

on_gpu = request["device"] == "cuda"
model = open_model(request["model"]).to(request["device"])
tokenizer = Wav2Vec2CTCTokenizer(str(Path(request["model"]) / "vocab.json"))
if model.config.model_type == "wav2vec2-bert":
    processor = Wav2Vec2BertProcessor(extractor_for(model.config), tokenizer)
else:
    model.freeze_feature_encoder()
    # As in XLSR-53's own files.
    processor = Wav2Vec2Processor(Wav2Vec2FeatureExtractor(return_attention_mask=True), tokenizer)
recording_in = cache(read_wav)


def samples_of(clip):
    return recording_in(clip["audio_filepath"])[round(clip["offset"] * RATE) :][
        : round(clip["duration"] * RATE)
    ]


def in_groups(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]


def padded(clips):
    rows = [{**clip, "input": input_of(processor, samples_of(clip))} for clip in clips]
    return {name: one.pin_memory() if on_gpu else one for name, one in collate(processor, rows).items()}


def measure(work, items):
    """Does the work on all items, again and again. None if the card is too small for it."""
    gc.collect()
    if on_gpu:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    ends = []
    try:
        while not is_timed_enough(ends, request["timed_seconds"]):
            for item in items:
                work(item)
            if on_gpu:
                torch.cuda.synchronize()
            ends.append(time.perf_counter())
    except torch.OutOfMemoryError:
        return None
    resident_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    peak_bytes = torch.cuda.max_memory_allocated() if on_gpu else resident_bytes
    return {"epoch_seconds": seconds_per_epoch(ends), "peak_bytes": peak_bytes}


def time_training(updater, clips, batch):
    """With the largest micro-batch that fits, as a user would choose."""
    for size in [size for size in range(batch, 0, -1) if batch % size == 0]:
        updates = [list(map(padded, in_groups(update, size))) for update in in_groups(clips, batch)]
        if measured := measure(updater.update, updates):
            return {**measured, "micro_batch": size}
    raise MemoryError("HF cannot train on even one clip at a time")


def time_transcription(clips):
    """In batches of like length, at the best of a few sizes."""
    model.zero_grad()
    model.eval().to(DTYPES[request["precision"]])
    audio = sorted(map(samples_of, clips), key=len, reverse=True)
    results = []
    for size in (8, 32):
        if measured := measure(lambda batch: transcribe(model, processor, batch), in_groups(audio, size)):
            results.append({"epoch_seconds": measured["epoch_seconds"], "micro_batch": size})
    return min(results, key=lambda result: result["epoch_seconds"])


def time_all_training():
    updater = Updater(model, request["precision"], lr=request["learning_rate"])
    for name, workload in request["training"].items():
        answer(name, time_training(updater, workload["clips"], workload["batch"]))


time_all_training()
for name, workload in request["transcription"].items():
    answer(name, time_transcription(workload["clips"]))
