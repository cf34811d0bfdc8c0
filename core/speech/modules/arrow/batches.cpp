#include "core/speech/modules/arrow/batches.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>

#include "core/speech/audio/audio_address.h"
#include "core/speech/modules/arrow/sample_columns.h"

namespace wavtune::speech {
namespace {

bool isBytes(const arrow::DataType& type) {
    return type.id() == arrow::Type::BINARY || type.id() == arrow::Type::LARGE_BINARY;
}

bool holdsAudio(const arrow::Field& field) {
    if (field.type()->id() != arrow::Type::STRUCT) {
        return isBytes(*field.type());
    }
    const auto bytes = static_cast<const arrow::StructType&>(*field.type()).GetFieldByName("bytes");
    return (bytes && isBytes(*bytes->type())) || holdsSamples(field);
}

/// A struct's member, or the array itself if it is no struct. May be null.
std::shared_ptr<arrow::Array> memberOf(const std::shared_ptr<arrow::Array>& array, const char* name) {
    const bool isStruct = array && array->type_id() == arrow::Type::STRUCT;
    return isStruct ? static_cast<const arrow::StructArray&>(*array).GetFieldByName(name) : array;
}

std::string textOfCell(const std::shared_ptr<arrow::Array>& array, int64_t row) {
    if (!array || array->IsNull(row) || isBytes(*array->type())) {
        return {};
    }
    std::shared_ptr<arrow::Scalar> cell = valueOf(array->GetScalar(row));
    if (cell->type->id() == arrow::Type::DICTIONARY) {
        cell = valueOf(static_cast<const arrow::DictionaryScalar&>(*cell).GetEncodedValue());
    }
    return cell->ToString();
}

}  // namespace

ColumnarSchema describeSchema(const arrow::Schema& schema) {
    ColumnarSchema described;
    for (const auto& field : schema.fields()) {
        if (holdsAudio(*field)) {
            described.audioColumns.push_back(field->name());
        }
        if (holdsSamples(*field)) {
            described.sampleColumns.push_back(field->name());
        }
        if (holdsAudio(*field) || field->type()->num_fields() == 0) {
            described.columns.push_back(field->name());
        }
    }
    described.hfMetadata = schema.metadata() ? schema.metadata()->Get("huggingface").ValueOr("") : "";
    return described;
}

bool takeBatch(const arrow::RecordBatch& batch, const ColumnarSchema& schema, const std::string& file,
               int64_t& row, const std::function<bool(const std::string& column)>& embeds,
               const ColumnarReader::RowTaker& take) {
    std::vector<std::shared_ptr<arrow::Array>> texts;
    texts.reserve(schema.columns.size());
    for (const std::string& column : schema.columns) {
        texts.push_back(memberOf(batch.GetColumnByName(column), "path"));
        if (texts.back() && !texts.back()->ValidateFull().ok()) {
            throw std::runtime_error("its column " + column + " is damaged; download or copy it again");
        }
    }
    std::vector<std::string> cells(texts.size());
    for (int64_t inBatch = 0; inBatch < batch.num_rows(); ++inBatch, ++row) {
        for (size_t i = 0; i < cells.size(); ++i) {
            const std::string& column = schema.columns[i];
            const bool isEmbedded = std::ranges::count(schema.sampleColumns, column) > 0 ||
                                    (std::ranges::count(schema.audioColumns, column) > 0 && embeds(column));
            cells[i] = isEmbedded ? audioAddress(file, column, row) : textOfCell(texts[i], inBatch);
        }
        if (!take(cells)) {
            return false;
        }
    }
    return true;
}

Mapping mapWhole(const std::string& file) {
    const auto mapped = valueOf(arrow::io::MemoryMappedFile::Open(file, arrow::io::FileMode::READ));
    return valueOf(mapped->ReadAt(0, valueOf(mapped->GetSize())));
}

std::shared_ptr<arrow::Schema> walkBatches(const Mapping& whole,
                                           const std::function<bool(const arrow::RecordBatch&)>& take) {
    constexpr int64_t kFileMarkBytes = 8;  // An Arrow file is a magic number followed by a stream.
    const int64_t start = std::string_view(*whole).starts_with("ARROW1") ? kFileMarkBytes : 0;
    const auto input =
        std::make_shared<arrow::io::BufferReader>(valueOf(arrow::SliceBufferSafe(whole, start)));
    const auto batches = valueOf(arrow::ipc::RecordBatchStreamReader::Open(input));
    while (const auto batch = take ? valueOf(batches->Next()) : nullptr) {
        if (!batch->Validate().ok()) {
            throw std::runtime_error("it is damaged; download or copy it again");
        }
        if (!take(*batch)) {
            break;
        }
    }
    return batches->schema();
}

CellIndex indexArrowCells(const Mapping& whole, const std::string& column) {
    CellIndex index{.blocks = {{0, whole->size(), 0, whole->size()}}};
    walkBatches(whole, [&](const arrow::RecordBatch& batch) {
        const auto array = memberOf(batch.GetColumnByName(column), "bytes");
        if (!array || !isBytes(*array->type()) || !array->ValidateFull().ok()) {
            throw std::runtime_error("it has no audio in a column " + column);
        }
        for (int64_t row = 0; row < array->length(); ++row) {
            const std::string_view bytes =
                array->type_id() == arrow::Type::BINARY
                    ? static_cast<const arrow::BinaryArray&>(*array).GetView(row)
                    : static_cast<const arrow::LargeBinaryArray&>(*array).GetView(row);
            const auto start =
                static_cast<int64_t>(reinterpret_cast<uintptr_t>(bytes.data()) - whole->address());
            if (!bytes.empty() && (start < 0 || start >= whole->size())) {
                throw std::runtime_error("it is compressed; save it without compression, or as Parquet");
            }
            index.cells.push_back({start, array->IsNull(row) ? -1 : std::ssize(bytes)});
        }
        return true;
    });
    return index;
}

}  // namespace wavtune::speech
