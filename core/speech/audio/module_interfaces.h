#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/speech/audio/audio_decoder.h"

// What the modules offer. They wrap libraries that are slow to load and that most runs never need, and they
// link nothing of wavtune's. Any thread may call them.
namespace wavtune::speech {

/// libwavtune_ffmpeg.so
class MediaReader {
public:
    virtual ~MediaReader() = default;

    /// The first sound track, or null if none can be decoded. It reads only `bytes`, which must outlive it.
    virtual std::unique_ptr<AudioDecoder> open(ByteSource& bytes, AudioPart& part) = 0;
};

/// The columns of a Parquet or Arrow file that hold a recording, a text or a number in each row.
struct ColumnarSchema {
    std::vector<std::string> columns;
    std::vector<std::string> audioColumns;
    std::vector<std::string> sampleColumns;  ///< those of them that hold bare samples
    std::string hfMetadata;                  ///< JSON, or empty
};

/// libwavtune_arrow.so. A fault is a std::exception whose message does not name the file.
class ColumnarReader {
public:
    /// Takes a cell for each of the schema's columns, and returns whether to go on.
    using RowTaker = std::function<bool(std::vector<std::string>& cells)>;

    virtual ~ColumnarReader() = default;

    virtual ColumnarSchema readSchema(const std::string& file) = 0;

    /// Reads no audio: such a cell has the address of its bytes, or else the path that the row gives.
    virtual void readRows(const std::string& file, const RowTaker& take) = 0;

    /// A column of bare samples is first written as WAV into `cache`, a folder.
    virtual std::unique_ptr<ByteSource> openCell(const std::string& file, const std::string& column,
                                                 int64_t row, const std::string& cache) = 0;
};

}  // namespace wavtune::speech

extern "C" wavtune::speech::MediaReader* wavtuneMediaReader();
extern "C" wavtune::speech::ColumnarReader* wavtuneColumnarReader();
