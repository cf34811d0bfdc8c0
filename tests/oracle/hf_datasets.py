"""Has HF datasets and pyarrow write one corpus in each way that they can, and slice it.

Request: {"folder", "recordings": [path], "slices": [expression]}.
Row n has the nth recording, the text "row n" and the class "even" or "odd".
The answer has the rows that each expression takes of 50.
"""

import json
import sys
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile

REQUEST = json.load(sys.stdin)
FOLDER = Path(REQUEST["folder"])
datasets.disable_progress_bars()

paths = REQUEST["recordings"]
corpus = datasets.Dataset.from_dict(
    {
        "path": ["/gone/with/the/uploader.wav"] * len(paths),
        "audio": [{"bytes": Path(path).read_bytes(), "path": Path(path).name} for path in paths],
        "sentence": [f"row {row}" for row in range(len(paths))],
        "label": [row % 2 for row in range(len(paths))],
        "words": [["a", "list"]] * len(paths),
        "age": [20 + row for row in range(len(paths))],
    }
)
corpus = corpus.cast_column("audio", datasets.Audio(decode=False))
corpus = corpus.cast_column("label", datasets.ClassLabel(names=["even", "odd"]))

corpus.to_parquet(FOLDER / "today.parquet", batch_size=3)
corpus.remove_columns(["sentence"]).to_parquet(FOLDER / "classes.parquet")
table = pq.read_table(FOLDER / "today.parquet")
for name, options in {
    "snappy": {},
    "plain": {"use_dictionary": False, "write_statistics": False, "data_page_version": "1.0"},
    "zstd": {"compression": "zstd", "row_group_size": 4},
    "pages": {
        "data_page_version": "2.0",
        "write_batch_size": 1,
        "data_page_size": 1,
        "dictionary_pagesize_limit": 1,
    },
}.items():
    pq.write_table(table, FOLDER / f"{name}.parquet", **options)
with pa.ipc.new_file(FOLDER / "file.arrow", table.schema) as file:
    file.write_table(table, max_chunksize=4)

# Every other row names a file instead of holding it.
cells = [
    {"bytes": None, "path": paths[row]} if row % 2 else cell
    for row, cell in enumerate(table["audio"].to_pylist())
]
pq.write_table(table.set_column(1, "audio", pa.array(cells)), FOLDER / "mixed.parquet")

decoded = [soundfile.read(path) for path in paths[::2]]
datasets.Dataset.from_dict(
    {
        "audio": [{"array": samples, "sampling_rate": rate} for samples, rate in decoded],
        "sentence": ["samples"] * len(decoded),
    }
).to_parquet(FOLDER / "arrays.parquet", batch_size=3)

splits = {"train": corpus.select(range(4)), "test": corpus.select(range(4, len(paths)))}
datasets.DatasetDict(splits).save_to_disk(FOLDER / "saved")
for config in ("ak", "tw"):
    (FOLDER / "repo" / config).mkdir(parents=True)
    for name, rows in {
        "train-00000-of-00002": [0, 1],
        "train-00001-of-00002": [2],
        "validation-00000-of-00001": [3 if config == "ak" else 4],
    }.items():
        corpus.select(rows).to_parquet(FOLDER / "repo" / config / f"{name}.parquet")

(FOLDER / "audiofolder").mkdir()
pq.write_table(
    pa.table({"file_name": paths[:2], "text": ["row 0", "row 1"]}), FOLDER / "audiofolder/metadata.parquet"
)


def rows_taken(expression):
    parts = datasets.ReadInstruction.from_spec(expression).to_absolute({"train": 50})
    return [row for part in parts for row in range(part.from_, part.to)]


print(json.dumps([rows_taken(expression) for expression in REQUEST["slices"]]))
