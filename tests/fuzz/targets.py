"""Each fuzz target: its harness in this folder, the sources of core/ that it needs, and its first inputs."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

COMMON_SOURCES = ["base/*.cpp"]


@dataclass
class Target:
    harness: str
    sources: list[str]  # patterns under core/
    seeds: Callable[[], list[bytes]]
    flags: Callable[[], list[str]] = list  # for further libraries


def small_states():
    import torch

    torch.manual_seed(0)
    shared = torch.randn(2, 3, 2)
    return [
        {"permuted": shared.permute(2, 0, 1), "window": shared[1:, ::2], "half": torch.randn(3).half()},
        {"broadcast": torch.randn(2, 1).expand(2, 3), "parameter": torch.nn.Parameter(torch.randn(2))},
        {"bfloat": torch.randn(2).bfloat16(), "double": torch.tensor(2.5).double(), "empty": torch.ones(0)},
        torch.nn.BatchNorm1d(2).state_dict(),
    ]


def torch_seeds():
    import torch

    def saved(state, zipped, protocol):
        file = io.BytesIO()
        torch.save(state, file, _use_new_zipfile_serialization=zipped, pickle_protocol=protocol)
        return file.getvalue()

    return [saved(state, *way) for state in small_states() for way in [(True, 2), (False, 2), (False, 4)]]


def safetensors_seeds():
    from safetensors.torch import save

    dense = [{name: value.detach().contiguous().clone() for name, value in s.items()} for s in small_states()]
    return [save(state, {"format": "pt"}) for state in dense]


def arrow_flags():
    import pyarrow

    wheel = Path(pyarrow.__file__).parent
    library = next(wheel.glob("libarrow.so.*")).name
    return [f"-isystem{wheel}/include", f"-L{wheel}", f"-l:{library}", f"-Wl,-rpath,{wheel}"]


def snappy_seeds():
    """The longer ones pass the 64 KiB at which a block ends."""
    import pyarrow

    pages = [b"", bytes(range(256)), b"abcdefgh" * 8300, bytes(range(200)) * 340]
    return [pyarrow.compress(page, "snappy", asbytes=True) for page in pages]


def encoded(*texts):
    return lambda: [text.encode() for text in texts]


def manifest_seeds():
    texts = [
        'path,text,speaker,label,age\na.wav,"Hi, ""you""\n[x] uh",a,b,3\r\nb.wav,"say \\"so\\"",,no,\n',
        "Mine\n\nAudio;Start (s);end_ms;Sentence\nC:\\clips\\a.wav;0:01,5;2,500 ms;Straße İı ΟΔΟΣ\n",
        "a.wav|3.5|привет мир, как дела у тебя сегодня\nfile:///x/b%20c.mp3|1|it’s\n",
        "'path'\t'text'\t'duration'\n'a.sph#channel:1'\t'=1'\t2 s\n",
        "a.flac hello world\nb.flac 你好\n",
        '{"audio": {"path": "a"}, "text": ["a", "b"], "offset": 1}\n// x\n{path: \'b\', "text": NaN},\n',
        '[\n{"path": "a.wav", "text": "x"},\n]',
        '{\n"data": [{"path": "a.wav", "text": "x"}]\n}\n',
    ]
    ways = ["utf-8", "utf-16", "utf-32", "cp1251"]
    return [text.encode(way, errors="replace") for text in texts for way in ways]


WORKBOOK_SEED = "\0".join(
    [
        '<w><sheetData><row r="2"><c t="s"><v>0</v></c><c r="C2" t="inlineStr"><is><t>text</t></is></c>'
        '<c t="str"><v>start</v></c></row><row><c t="s"><v>1</v></c><c t="b"><v>1</v></c><c><v>7</v></c>'
        '<c s="1"><v>1E-5</v></c></row></sheetData></w>',
        "<sst><si><t>path</t></si><si><r><t>a_x000D_</t></r><r><t>.wav</t></r></si></sst>",
        '<s><numFmts><numFmt numFmtId="164" formatCode="h:mm"/></numFmts>'
        '<cellXfs><xf/><xf numFmtId="164"/></cellXfs></s>',
        '<w><sheets><sheet name="a" r:id="1"/><sheet name="b" state="hidden" r:id="1"/></sheets></w>',
        '<R><r Id="1" Target="/xl/sheet.xml"/><r Type="a/sharedStrings" Target="strings.xml"/>'
        '<r Type="a/styles" Target="styles.xml"/></R>',
    ]
)
JSON_SEEDS = encoded(
    '{"a": [1, -2.5e3, true, null], "b": {"c": "\\u00e9\\n\\\\ // \\" #"}}',
    '{"a": "it", /* x */ "b": [true, NaN, 0.5,], # y\n"c": "C:\\\\data",} // z',
)
TABLE_SOURCES = [
    *("data/clips/audio_paths.cpp", "data/clips/shared_text.cpp", "data/tables/*.cpp"),
    "data/annotation/unchecked_lines.cpp",
    *("config/value_syntax.cpp", "speech/audio/audio_address.cpp", "speech/text/*.cpp"),
]
LAYOUT_SOURCES = [
    *TABLE_SOURCES,
    *(f"data/annotation/{name}.cpp" for name in ("elan", "subtitles", "textgrid", "tier_choice")),
    *(f"data/layouts/{name}.cpp" for name in ("fairseq", "kaldi", "layout", "librispeech", "ljspeech")),
    *(f"data/layouts/{name}.cpp" for name in ("sphinx", "spontaneous_speech", "timit", "wav_scp")),
    "data/sources/splits.cpp",
]
TEXTGRID_SEEDS = encoded(
    'File type = "ooTextFile"\nObject class = "TextGrid"\n0\n2.5\n<exists>\n2\n"IntervalTier"\n"w"\n0\n2.5\n'
    '2\n0\n1\n"a ""b""\nc"\n1\n2.5\n""\n"TextTier"\n"points"\n0\n2.5\n1\n1e-1\n"x"\n',
    'File type = "ooTextFile"\nObject class = "TextGrid"\nxmin = 0\nxmax = 1\ntiers? <exists>\nsize = 1\n'
    'item []:\nitem [1]:\nclass = "IntervalTier"\nname = "a"\nxmin = 0\nxmax = 1\nintervals: size = 1\n'
    'intervals [1]:\nxmin = 0 ! note\nxmax = 1\ntext = "é"\n',
)
SUBTITLE_SEEDS = encoded(
    "1\n00:00:01,000 --> 00:00:02,500\n<i>Hi</i> {\\an8}&amp;\n- you\n\n2\n0:0:3,0 --> 0:0:4,0\nx\n",
    "WEBVTT\n\nNOTE a\n\nSTYLE\nb\n\nid\n00:01.000 --> 00:02.000 align:start\n<v Ama>Hi&#233;<00:01.500>\n",
)
ELAN_SEEDS = encoded(
    '<ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds"><MEDIA_DESCRIPTOR MEDIA_URL="file:///a%20b.wav" '
    'RELATIVE_MEDIA_URL="./a.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="5"/></HEADER><TIME_ORDER>'
    '<TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="2"/>'
    '<TIME_SLOT TIME_SLOT_ID="3" TIME_VALUE="900"/></TIME_ORDER>'
    '<TIER TIER_ID="a" PARTICIPANT="Ama" LINGUISTIC_TYPE_REF="t">'
    + "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{slot}" TIME_SLOT_REF1="{slot}" '
        f'TIME_SLOT_REF2="{slot + 1}"><ANNOTATION_VALUE>x</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        for slot in (1, 2)
    )
    + '</TIER><TIER TIER_ID="b" PARENT_REF="a"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a3" '
    'ANNOTATION_REF="a1"><ANNOTATION_VALUE>y</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>'
    '<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="t" CONTROLLED_VOCABULARY_REF="c"/></ANNOTATION_DOCUMENT>'
)
KALDI_SEEDS = encoded(
    "a sph2pipe -f wav -p -c 1 a.sph |\nb sox 'b c.wav' -r 16000 -t wav - remix 2 |\n\0a x\nb y\n",
    'r flac -cds r.flac |\ns ffmpeg -i "s.mp3" -ar 16000 -f wav - |\nt t.wav\n'
    "\0u x y\nv z\n\0u r 0.5 1.5\nv s 2 -1\n\0u ama\n\0u 1.0\n",
)
LISTING_SEEDS = encoded(
    "f/corpus\na.flac\t16000\nb.wav\t320\n\0H I | Y O U |\nA |\n",
    "sama/a\nama/b\n\0<s> hi </s> (a)\nyou (b)\n",
    "t0 100 She had.\n\x000 10 h#\n10 20 sh\n\x000 20 she\n\0NIST_1A",
    "jLJ1|Dr. A|Doctor A\nLJ2|b\n",
    "cclient_id\taudio_file\tduration_ms\ttranscription\tsplit\nx\ta.mp3\t1500\thi [noise]\ttrain\n",
    "l1-2-0 HI YOU\n1-2-1 A\n",
)

TARGETS = {
    "manifest": Target("tables.cpp", TABLE_SOURCES, manifest_seeds),
    "workbook": Target("tables.cpp", TABLE_SOURCES, encoded(WORKBOOK_SEED)),
    "json": Target("tables.cpp", TABLE_SOURCES, JSON_SEEDS),
    "textgrid": Target("layouts.cpp", LAYOUT_SOURCES, TEXTGRID_SEEDS),
    "subtitles": Target("layouts.cpp", LAYOUT_SOURCES, SUBTITLE_SEEDS),
    "elan": Target("layouts.cpp", LAYOUT_SOURCES, ELAN_SEEDS),
    "kaldi": Target("layouts.cpp", LAYOUT_SOURCES, KALDI_SEEDS),
    "listings": Target("layouts.cpp", LAYOUT_SOURCES, LISTING_SEEDS),
    "splits": Target("layouts.cpp", LAYOUT_SOURCES, encoded("train[:10%]+dev[-5:]", "a.b [ 1_0 : 20 ]")),
    "snappy": Target("snappy.cpp", ["speech/modules/arrow/cell_index.cpp"], snappy_seeds, arrow_flags),
    "torch": Target("weights.cpp", ["speech/weights/*.cpp"], torch_seeds),
    "safetensors": Target("weights.cpp", ["speech/weights/*.cpp"], safetensors_seeds),
}
