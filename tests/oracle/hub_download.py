"""Fetches a dataset as `hf download` does, and has HF datasets match patterns against its files.

Request: {"repo", "patterns"}. The answer has, for each pattern, the names that it matches.
"""

import json
import sys
from pathlib import Path

from datasets.data_files import resolve_pattern
from huggingface_hub import snapshot_download

request = json.load(sys.stdin)
folder = snapshot_download(request["repo"], repo_type="dataset")


def matches(pattern):
    try:
        return sorted(str(Path(path).relative_to(folder)) for path in resolve_pattern(pattern, folder))
    except FileNotFoundError:
        return []


json.dump([matches(pattern) for pattern in request["patterns"]], sys.stdout)
