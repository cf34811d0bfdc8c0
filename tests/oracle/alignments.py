"""For each [reference, prediction] pair, jiwer's alignments of words and of characters, column by column."""

import json
import sys

import jiwer


def columns(output: jiwer.WordOutput | jiwer.CharacterOutput) -> list[list[str]]:
    said, heard = output.references[0], output.hypotheses[0]
    found = []
    for chunk in output.alignments[0]:
        left = said[chunk.ref_start_idx : chunk.ref_end_idx]
        right = heard[chunk.hyp_start_idx : chunk.hyp_end_idx]
        found += [
            list(pair) for pair in zip(left or [""] * len(right), right or [""] * len(left), strict=True)
        ]
    return found


pairs = json.load(sys.stdin)
json.dump(
    [[columns(jiwer.process_words(*pair)), columns(jiwer.process_characters(*pair))] for pair in pairs],
    sys.stdout,
)
