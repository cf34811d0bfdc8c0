"""For each {folder, texts, frames}, what the tokenizer that HF loads from the folder makes of them."""

import json
import sys
from typing import Any

from transformers import AutoTokenizer


def answer(question: dict[str, Any]) -> dict[str, Any]:
    tokenizer = AutoTokenizer.from_pretrained(question["folder"])
    return {
        "class": type(tokenizer).__name__,
        "tokens": tokenizer.convert_ids_to_tokens(list(range(len(tokenizer)))),
        "blank": tokenizer.pad_token_id,
        "labels": [tokenizer(text).input_ids for text in question["texts"]],
        "decoded": [tokenizer.decode(ids) for ids in question["frames"]],
    }


json.dump([answer(question) for question in json.load(sys.stdin)], sys.stdout)
