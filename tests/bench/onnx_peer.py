"""Runs a graph in ONNX Runtime, and prints its seconds: GRAPH SESSIONS THREADS INPUT...

An input is a sound file, or features in a .npy file. Each session takes one clip at a time.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import soundfile


def read(file):
    if file.endswith(".npy"):
        return np.load(file)
    samples = soundfile.read(file, dtype="float32")[0]
    return (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)


graph, sessions, threads, *files = sys.argv[1:]
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(threads)
session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
inputs = [read(file) for file in files]

start = time.perf_counter()
with ThreadPoolExecutor(int(sessions)) as pool:
    list(pool.map(lambda clip: session.run(None, {"x": clip[None]})[0].argmax(-1), inputs))
print(time.perf_counter() - start)
