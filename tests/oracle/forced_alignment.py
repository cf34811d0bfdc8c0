"""For each {log_probs, labels}, the class of every frame on the likeliest path, by PyTorch's CTC loss.

With the scores sharpened, all of the loss's weight lies on that one path, and its gradient shows where.
"""

import json
import sys

import torch

SHARPNESS = 1e6


def best_path(log_probs: list[list[float]], labels: list[int]) -> dict | None:
    scores = (torch.tensor(log_probs, dtype=torch.float64) * SHARPNESS).requires_grad_()
    targets = torch.tensor([labels], dtype=torch.long)
    loss = torch.nn.functional.ctc_loss(
        scores[:, None], targets, [len(scores)], [len(labels)], reduction="sum"
    )
    if loss.isinf():
        return None
    loss.backward()
    return {"classes": (scores.exp() - scores.grad).argmax(1).tolist(), "score": -loss.item() / SHARPNESS}


json.dump([best_path(**case) for case in json.load(sys.stdin)], sys.stdout)
