#include <arrow/util/compression.h>

#include "core/speech/modules/arrow/cell_index.h"
#include "tests/fuzz/fuzz_target.h"

namespace wavtune::test {
namespace {

/// A Parquet page that Arrow decompresses whole must read the same in the blocks that wavtune cuts it into.
const FuzzTarget kSnappyPages("snappy", [](std::string_view bytes) {
    static const auto kCodec = valueOf(arrow::util::Codec::Create(arrow::Compression::SNAPPY));
    static std::string whole(kMiB, '\0');
    const arrow::Result<int64_t> size =
        kCodec->Decompress(std::ssize(bytes), reinterpret_cast<const uint8_t*>(bytes.data()), kMiB,
                           reinterpret_cast<uint8_t*>(whole.data()));
    if (size.ok()) {
        const auto index = std::make_shared<CellIndex>(CellIndex{.cells = {{0, *size}}});
        index->addBlocks(bytes, 0, *size, arrow::Compression::SNAPPY);
        const std::string read = openIndexedCell(fuzzFile("page", bytes), index, 0)->textAt(0, *size);
        fuzzRequire(read == std::string_view(whole).substr(0, *size), "the blocks hold the page");
    }
});

}  // namespace
}  // namespace wavtune::test
