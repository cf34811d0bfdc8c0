"""For each [reference, prediction] pair, jiwer's word and character counts and rates."""

import json
import sys

import jiwer


def score(reference: str, prediction: str) -> list[list[float]]:
    words = jiwer.process_words(reference, prediction)
    characters = jiwer.process_characters(reference, prediction)
    return [
        [words.substitutions, words.deletions, words.insertions, words.wer],
        [characters.substitutions, characters.deletions, characters.insertions, characters.cer],
    ]


json.dump([score(*pair) for pair in json.load(sys.stdin)], sys.stdout)
