"""Decodes stored logits with pyctcdecode, and scores text with KenLM's own module. language.py runs it."""

import json
import sys
import time
from pathlib import Path

import kenlm
import numpy as np
from pyctcdecode import Alphabet, BeamSearchDecoderCTC, LanguageModel

request = json.load(sys.stdin)
folder = Path(request["folder"])
clips = list(np.load(request["logits"]).values())
texts = request["texts"]
if request["lower_case"]:  # pyctcdecode does not fold case.
    labels = [label.lower() for label in json.loads((folder / "alphabet.json").read_text())["labels"]]
    model = LanguageModel.load_from_dir(str(folder / "language_model"))
    decoder = BeamSearchDecoderCTC(Alphabet(labels, is_bpe=False), model)
    texts = [text.lower() for text in texts]
else:
    decoder = BeamSearchDecoderCTC.load_from_dir(str(folder))

start = time.process_time()
decoded = [decoder.decode(clip, beam_width=request["beam_width"]).upper() for clip in clips]
seconds = time.process_time() - start

ngrams = kenlm.Model(str(next((folder / "language_model").glob("*.arpa"))))
log10_probability = sum(score for text in texts for score, _, _ in ngrams.full_scores(text))
perplexity = 10 ** (-log10_probability / sum(len(text.split()) + 1 for text in texts))
json.dump({"texts": decoded, "seconds": seconds, "perplexity": perplexity}, sys.stdout)
