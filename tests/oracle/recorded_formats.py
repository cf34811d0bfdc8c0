"""Writes a chirp as phones, browsers and cameras do, with PyAV. Request: {"folder", "seconds"}."""

import io
import json
import struct
import sys
from pathlib import Path

import av
import numpy as np

REQUEST = json.load(sys.stdin)
FOLDER = Path(REQUEST["folder"])


def chirp(rate):
    time = np.arange(round(REQUEST["seconds"] * rate)) / rate
    return 0.4 * np.sin(2 * np.pi * (200 * time + 20 * time**2))


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def record(name, container, codec, rate, layout="mono", options=None, video=None, delay=0, piped=False):
    """`video` is a codec, and `delay` the seconds of film before the sound starts."""
    target = Pipe() if piped else str(FOLDER / name)
    with av.open(target, "w", format=container, options=options or {}) as file:
        film = file.add_stream(video, rate=25, width=16, height=16) if video else None
        sound = file.add_stream(codec, rate=rate, layout=layout)
        samples = np.tile(chirp(rate).astype(np.float32), (sound.layout.nb_channels, 1))
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate, delay * rate
        packets = sound.encode(frame) + sound.encode(None)
        for _ in range(25 * (int(REQUEST["seconds"]) + delay + 2) if film else 0):
            packets += film.encode(av.VideoFrame(16, 16, "yuv420p"))
        file.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    if piped:
        (FOLDER / name).write_bytes(target.getvalue())


def join(name, *parts):
    (FOLDER / name).write_bytes(b"".join((FOLDER / part).read_bytes() for part in parts))


def shortened_sphere(name):
    """NIST SPHERE in Shorten's simplest form, as no encoder is packaged: Rice codes of first differences."""
    samples = np.round(chirp(16000) * 32768).astype(int).tolist()
    bits = []

    def unsigned(value, width):
        bits.append(
            "0" * (value >> width) + "1" + (format(value % (1 << width), f"0{width}b") if width else "")
        )

    def long(value):
        unsigned(value.bit_length(), 2)
        unsigned(value, value.bit_length())

    for setting in (5, 1, 256, 0, 0, 0):  # 16-bit little-endian, mono, block size, and no LPC, means or skip
        long(setting)
    previous = 0
    for start in range(0, len(samples), 256):
        unsigned(1, 2)
        unsigned(10, 3)
        for sample in samples[start : start + 256]:
            step, previous = sample - previous, sample
            unsigned(2 * step if step >= 0 else -2 * step - 1, 11)
    unsigned(4, 2)
    text = "".join(bits)
    text += "0" * (-len(text) % 32)
    header = (
        f"NIST_1A\n   1024\nsample_count -i {len(samples)}\nsample_rate -i 16000\nchannel_count -i 1\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\n"
        "sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    body = b"ajkg" + struct.pack("B", 2) + int(text, 2).to_bytes(len(text) // 8, "big")
    (FOLDER / name).write_bytes(header.encode().ljust(1024) + body)


record("phone.m4a", "ipod", "aac", 44100, "stereo")
record("streamable.m4a", "ipod", "aac", 48000, options={"movflags": "faststart"})
record("lossless.m4a", "ipod", "alac", 16000)
record(
    "safari.mp4",
    "mp4",
    "aac",
    48000,
    options={"movflags": "empty_moov+delay_moov", "frag_duration": "1000000"},
)
record("video.mp4", "mp4", "aac", 44100, video="mpeg4")
record("bare.aac", "adts", "aac", 32000)
record("saved.webm", "webm", "libopus", 48000)
record("browser.webm", "webm", "libopus", 48000, options={"live": "1"})
record("memo.caf", "caf", "alac", 44100)
record("camera.mts", "mpegts", "ac3", 48000, "stereo", video="mpeg2video")
record("disc.mpg", "mpeg", "mp2", 44100, video="mpeg1video")
record("old.avi", "avi", "pcm_s16le", 22050, video="mpeg4")
record("piped.flac", "flac", "flac", 16000, piped=True)
record("piped.wav", "wav", "pcm_s24le", 48000, piped=True)
record("mp3.wav", "wav", "libmp3lame", 16000)
record("late.mp4", "mp4", "aac", 48000, video="mpeg4", delay=4)
record("late.mkv", "matroska", "libopus", 48000, video="mpeg4", delay=4)
record("late.mts", "mpegts", "aac", 48000, video="mpeg2video", delay=4)
record("first.opus", "opus", "libopus", 48000)
record("second.opus", "opus", "libopus", 48000, "stereo")
record("first.mp3", "mp3", "libmp3lame", 44100)
record("second.mp3", "mp3", "libmp3lame", 16000, "stereo")
record("untagged.mp3", "mp3", "libmp3lame", 44100, options={"write_xing": "0", "id3v2_version": "0"})
join("joined.opus", "first.opus", "second.opus")
join("joined.mp3", "first.mp3", "first.mp3")
join("mixed.mp3", "first.mp3", "second.mp3")
join("continued.mp3", "first.mp3", "untagged.mp3")
join("joined.mts", "camera.mts", "camera.mts")
shortened_sphere("shortened.sph")
print("{}")
