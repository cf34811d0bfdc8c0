"""What huggingface_hub finds in its cache, offline.

Request: {"repo", "files": [names]}.
Reply: {"paths": {name: path}, "warnings": faults that a scan of the cache finds}.
"""

import json
import sys

from huggingface_hub import hf_hub_download, scan_cache_dir

request = json.load(sys.stdin)
paths = {name: hf_hub_download(request["repo"], name, local_files_only=True) for name in request["files"]}
json.dump({"paths": paths, "warnings": [str(warning) for warning in scan_cache_dir().warnings]}, sys.stdout)
