"""Transcribes and aligns the English clips as one recording. Exits with 1 if a target is missed."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import jiwer
import numpy as np
import soundfile
from beside_hf import MIB, run

RATE = 16000
CORPUS = Path(__file__).resolve().parents[3] / "shared/data/english"


def read_corpus(folder, count):
    listings = sorted(folder.rglob("*.trans.txt"))
    rows = [(file.parent, *line.split(" ", 1)) for file in listings for line in file.read_text().splitlines()]
    if not rows:
        sys.exit(f"{folder} holds no LibriSpeech clips; give --corpus")
    return [(parent / f"{name}.flac", text) for parent, name, text in rows[:count]]


def read_lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def pause_between(before, after):
    """The seconds of quiet on each side of a join: 20 ms frames at least 20 dB below their clip's speech."""

    def quiet_at_start(samples):
        frames = samples[: len(samples) // 320 * 320].astype(float).reshape(-1, 320)
        power = frames.var(axis=1)
        return np.argmax(power > np.percentile(power, 90) / 100) * 0.02

    return quiet_at_start(before[::-1]), quiet_at_start(after)


def join_errors(clips, texts, sounds):
    """Per true join, how far the worse of its two cuts is from the join, and from the pause around it."""
    ends = np.cumsum([len(clip["text"].split()) for clip in clips])
    cuts = {
        words: (first["offset"] + first["duration"], second["offset"])
        for words, first, second in zip(ends, clips, clips[1:], strict=False)
    }
    errors, words, time = [], 0, 0.0
    for text, sound, following in zip(texts, sounds, sounds[1:], strict=False):
        words += len(text.split())
        time += len(sound) / RATE
        before, after = pause_between(sound, following)
        made = cuts.get(words, [np.inf])
        from_pause = max(max(time - before - cut, cut - time - after, 0) for cut in made)
        errors.append((max(abs(cut - time) for cut in made), from_pause))
    return np.array(errors)


def share_of_pauses_cut(sounds, segments):
    """Of the 1 s pauses after the sounds, those into which no segment reaches by more than 0.3 s."""
    starts = np.cumsum([len(sound) / RATE + 1 for sound in sounds[:-1]]) - 1
    return np.mean(
        [not any(s["start"] < start + 0.7 and s["end"] > start + 0.3 for s in segments) for start in starts]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wavtune", required=True)
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h")
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--corpus", type=Path, default=CORPUS)
    parser.add_argument("--clips", type=int, help="use only the first so many")
    parser.add_argument("name", nargs="?", help=argparse.SUPPRESS)
    options = parser.parse_args()
    rows = read_corpus(options.corpus, options.clips)
    texts = [text for _, text in rows]
    sounds = [soundfile.read(file, dtype="int16")[0] for file, _ in rows]
    joined = np.concatenate(sounds)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        soundfile.write(scratch / "long.flac", joined, RATE)
        # Just over a minute, so that it is cut into chunks too: heard whole, it would need more.
        soundfile.write(scratch / "minute.flac", joined[: 68 * RATE], RATE)
        paused = np.concatenate([part for sound in sounds for part in (sound, np.zeros(RATE, np.int16))])
        soundfile.write(scratch / "paused.flac", paused, RATE)
        (scratch / "long.txt").write_text("\n".join(texts) + "\n")

        def wavtune(command, folder, *arguments):
            common = ["--model_name_or_path", options.model, "--devices", options.devices]
            return run([options.wavtune, command, *common, "--output_dir", scratch / folder, *arguments])

        def heard(folder):
            return [row["pred_text"] for row in read_lines(scratch / folder / "predictions.jsonl")]

        wavtune("transcribe", "clips", *(file for file, _ in rows))
        _, minute_bytes = wavtune("transcribe", "minute", scratch / "minute.flac")
        seconds, long_bytes = wavtune("transcribe", "long", scratch / "long.flac")
        align_seconds, align_bytes = wavtune("align", "aligned", scratch / "long.flac")
        wavtune("transcribe", "paused", scratch / "paused.flac", "--output_format", "json")
        segments = json.loads((scratch / "paused/transcripts/paused.json").read_text())["segments"]
        clip_wer, long_wer = jiwer.wer(texts, heard("clips")), jiwer.wer(" ".join(texts), heard("long")[0])
        doubtful = read_lines(scratch / "aligned/doubtful.jsonl")
        clips = sorted(
            read_lines(scratch / "aligned/clips.jsonl") + doubtful, key=lambda clip: clip["offset"]
        )

    near_join, near_pause = (join_errors(clips, texts, sounds) <= 0.3).mean(axis=0)
    print(f"{len(rows)} clips, {len(joined) / RATE / 60:.1f} min")
    print(f"WER: {long_wer:.2%} joined, {clip_wer:.2%} clip by clip")
    print(
        f"transcribe: {seconds:.0f} s, {long_bytes / MIB:.0f} MiB; 68 s of it: {minute_bytes / MIB:.0f} MiB"
    )
    print(
        f"align: {align_seconds:.0f} s, {align_bytes / MIB:.0f} MiB, "
        f"{len(clips)} clips, {len(doubtful)} doubtful"
    )
    print(f"joins within 0.3 s: {near_pause:.1%} of the pause, {near_join:.1%} of the very sample")
    pauses_cut = share_of_pauses_cut(sounds, segments)
    print(f"joined with pauses of 1 s: {len(segments)} utterances, {pauses_cut:.1%} of the pauses cut")
    targets = {
        "95 % of the pauses of 1 s cut, within 0.3 s": pauses_cut >= 0.95,
        "WER within 1 point": long_wer - clip_wer <= 0.01,
        "memory within 5 % of a minute's": long_bytes <= 1.05 * minute_bytes,
        "95 % of the joins within 0.3 s of their pause": near_pause >= 0.95,
    }
    for target, is_met in targets.items():
        print("met:   " if is_met else "MISSED:", target)
    sys.exit(0 if all(targets.values()) else 1)


if __name__ == "__main__":
    main()
