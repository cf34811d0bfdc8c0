"""Makes the random model that is timed, and measures the device's rate in a large matrix product."""

import torch
from hf_request import answer, request
from hf_steps import DTYPES, seconds_of
from wav2vec2_model import make

make(request["folder"], request["config"], spread=0.01)
rows = request["product_rows"]
left, right, output = torch.randn(3, rows, rows, device=request["device"], dtype=DTYPES[request["precision"]])
answer("product_flops", 2 * rows**3 / seconds_of(lambda: torch.mm(left, right, out=output)))
