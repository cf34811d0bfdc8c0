"""The tensors of a logits file, as the safetensors package reads them."""

import json
import sys

from safetensors.numpy import load_file

json.dump({name: values.tolist() for name, values in load_file(json.load(sys.stdin)).items()}, sys.stdout)
