"""What HF's side of a benchmark does with a batch. The GPU kit uses it too, so it needs only torch."""

import statistics
import time

import torch

RATE = 16_000
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def input_of(processor, samples):
    """The normalised samples, or w2v-BERT's filter banks."""
    extractor = processor.feature_extractor
    return extractor(samples, sampling_rate=RATE)[extractor.model_input_names[0]][0]


def collate(processor, clips):
    name = processor.feature_extractor.model_input_names[0]
    audio = [{name: clip["input"]} for clip in clips]
    batch = processor.feature_extractor.pad(audio, return_tensors="pt")
    labels = processor.tokenizer([clip["text"] for clip in clips], padding=True, return_tensors="pt")
    return {**batch, "labels": labels.input_ids.masked_fill(labels.attention_mask == 0, -100)}


class Updater:
    """Makes the Trainer's update without the Trainer: autocast, clipping at 1 and fused AdamW."""

    def __init__(self, model, precision, loss_scale=128.0, **adam):
        self.model = model.train()
        self.dtype = DTYPES[precision]
        self.trained = [weight for weight in model.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(self.trained, weight_decay=0, fused=True, **adam)
        self.scaler = torch.amp.GradScaler(model.device.type, loss_scale, enabled=precision == "fp16")

    def autocast(self):
        return torch.autocast(self.model.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def loss_of_batch(self, batch):
        device = self.model.device
        return self.model(**{name: one.to(device, non_blocking=True) for name, one in batch.items()}).loss

    def update(self, micro_batches, loss_of=None):
        """Returns the mean loss and the gradient's norm as tensors, so that the host need not wait."""
        self.optimizer.zero_grad()
        total = 0
        for micro_batch in micro_batches:
            with self.autocast():
                loss = (loss_of or self.loss_of_batch)(micro_batch) / len(micro_batches)
            self.scaler.scale(loss).backward()
            total += loss.detach()
        self.scaler.unscale_(self.optimizer)
        norm = torch.nn.utils.clip_grad_norm_(self.trained, 1)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return total, norm


@torch.inference_mode()
def transcribe(model, processor, audio):
    inputs = processor.feature_extractor(audio, sampling_rate=RATE, padding=True, return_tensors="pt")
    ids = model(**inputs.to(model.device, model.dtype)).logits.argmax(-1)
    return processor.batch_decode(ids.cpu())


def seconds_of(product):
    """The median time of a matrix product, on any device."""
    seconds = []
    for _ in range(12):
        start = time.perf_counter()
        for _ in range(5):
            output = product()
        output[0, 0].item()
        seconds.append((time.perf_counter() - start) / 5)
    return statistics.median(seconds)
