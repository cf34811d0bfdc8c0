"""The updates that are timed, and the rule by which both sides are timed."""

import random
import statistics
from dataclasses import dataclass
from pathlib import Path

from specimens import RATE, cut_clips, write_manifest

# HF's length-grouped sampler sorts the clips of so many updates at a time.
UPDATES_SORTED_TOGETHER = 50


@dataclass
class Workload:
    clips: list
    batch: int
    manifest: Path

    @staticmethod
    def of(folder, durations, batch):
        clips = cut_clips(folder, durations)
        return Workload(clips, batch, write_manifest(folder, clips))

    @property
    def updates(self):
        return len(self.clips) // self.batch

    @property
    def audio_seconds(self):
        return sum(clip["duration"] for clip in self.clips)


def durations_of(mean_seconds, batch, updates, order):
    """The same clips in either order: "grouped" by length, or "random".

    HF's sampler groups a few clips badly, which would flatter us. So these updates are evenly spaced among
    those that it makes of a large corpus, whose clips are of 0.2 to 2 times the mean.
    """
    generator = random.Random(batch)
    corpus = [generator.triangular(0.2, 2, 0.8) for _ in range(UPDATES_SORTED_TOGETHER * batch)]
    corpus.sort(reverse=True)
    places = [int((update + 0.5) / updates * UPDATES_SORTED_TOGETHER) for update in range(updates)]
    lengths = [length for place in places for length in corpus[place * batch :][:batch]]
    if order == "random":
        generator.shuffle(lengths)
    scale = mean_seconds / statistics.mean(lengths)
    return [round(length * scale, 3) for length in lengths]


def is_timed_enough(epoch_ends, least_seconds):
    """The first epoch is not timed: in it the libraries meet each length, and plan for it."""
    return len(epoch_ends) > 1 and epoch_ends[-1] - epoch_ends[0] >= least_seconds


def seconds_per_epoch(epoch_ends):
    return (epoch_ends[-1] - epoch_ends[0]) / (len(epoch_ends) - 1)


def training_flops(config, seconds):
    """Of one clip's matrix products. A backward pass, which the conv encoder lacks, counts as two."""
    frames, channels, frozen = round(seconds * RATE), 1, 0
    for outputs, kernel, stride in zip(
        config["conv_dim"], config["conv_kernel"], config["conv_stride"], strict=True
    ):
        frames = (frames - kernel) // stride + 1
        frozen += frames * channels * kernel * outputs
        channels = outputs
    width = config["hidden_size"]
    layer = 4 * width + 2 * config["intermediate_size"] + 2 * frames
    positions = width // config["num_conv_pos_embedding_groups"] * config["num_conv_pos_embeddings"]
    trained = (
        frames * width * (channels + positions + config["num_hidden_layers"] * layer + config["vocab_size"])
    )
    return 2 * (frozen + 3 * trained)
