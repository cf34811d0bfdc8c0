"""Prints what huggingface_hub reads in a model card."""

import json
import sys

from huggingface_hub import ModelCard

data = ModelCard.load(json.load(sys.stdin)["file"]).data
scores = {f"{result.dataset_name} {result.metric_type}": result.metric_value for result in data.eval_results}
json.dump({"name": data.model_name, "task": data.pipeline_tag, "scores": scores}, sys.stdout)
