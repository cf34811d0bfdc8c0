"""Asks HF for the fields of TrainingArguments, a dump of their defaults, and its learning rates."""

import dataclasses
import json
import sys

import torch
from transformers import SchedulerType, TrainingArguments, get_scheduler


def rates(name, settings, peak, warmup, total):
    """The learning rate of each update."""
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=peak)
    scheduler = get_scheduler(name, optimizer, warmup, total, settings)
    values = []
    for _ in range(total):
        values.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()
    return values


answer = {
    "fields": [field.name for field in dataclasses.fields(TrainingArguments) if field.init],
    "dump": json.loads(TrainingArguments("out").to_json_string()),
    "schedules": [kind.value for kind in SchedulerType],
    "rates": [rates(**question) for question in json.load(sys.stdin)],
}
json.dump(answer, sys.stdout)
