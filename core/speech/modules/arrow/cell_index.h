#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/util/type_fwd.h>

#include "core/speech/audio/audio_decoder.h"

namespace wavtune::speech {

template <class T>
T valueOf(arrow::Result<T> result) {
    if (!result.ok()) {
        throw std::runtime_error(result.status().message());
    }
    return result.MoveValueUnsafe();
}

/// Where the cells of a binary column lie in a file, so that one can be read without its neighbours. Each
/// `start` is a byte offset into the blocks' decompressed content, laid end to end.
struct CellIndex {
    /// A stretch of the file that can be decompressed on its own.
    struct Block {
        int64_t start = 0;
        int64_t bytes = 0;
        int64_t fileOffset = 0;
        int64_t storedBytes = 0;
        /// A Snappy block is stored without its length prefix.
        arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED;
    };
    struct Cell {
        int64_t start = 0;
        int64_t bytes = -1;  ///< negative for a null
    };

    int64_t end() const { return blocks.empty() ? 0 : blocks.back().start + blocks.back().bytes; }

    /// Adds what is stored at `fileOffset`, and decompresses to `bytes`.
    void addBlocks(std::string_view stored, int64_t fileOffset, int64_t bytes,
                   arrow::Compression::type codec);

    std::vector<Block> blocks;
    std::vector<Cell> cells;
};

std::unique_ptr<ByteSource> openIndexedCell(const std::string& file, std::shared_ptr<const CellIndex> index,
                                            int64_t row);

}  // namespace wavtune::speech
