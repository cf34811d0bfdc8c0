#include "core/speech/modules/arrow/sample_columns.h"

#include <cstdio>
#include <filesystem>

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <sys/file.h>

#include "core/speech/modules/arrow/cell_index.h"

namespace wavtune::speech {

namespace {

void requireOk(const arrow::Status& status) {
    if (!status.ok()) {
        throw std::runtime_error(status.message());
    }
}

template <class Values>
void appendAsFloats(const arrow::Array& values, double fullScale, std::string& wav) {
    const auto& typed = static_cast<const Values&>(values);
    for (int64_t index = 0; index < typed.length(); ++index) {
        const auto sample = static_cast<float>(typed.Value(index) / fullScale);
        wav.append(reinterpret_cast<const char*>(&sample), sizeof sample);
    }
}

/// Mono, in 32-bit floats.
std::string wavOfSamples(const arrow::Array& values, uint32_t rate) {
    constexpr uint32_t kFloatMono = 0x0001'0003;
    constexpr uint32_t kFourBytesOf32Bits = 0x0020'0004;
    const auto bytes = static_cast<uint32_t>(4 * values.length());
    std::string wav;
    const auto append = [&wav](const char* name, std::initializer_list<uint32_t> numbers) {
        wav.append(name).append(reinterpret_cast<const char*>(numbers.begin()), 4 * numbers.size());
    };
    append("RIFF", {36 + bytes});
    append("WAVEfmt ", {16, kFloatMono, rate, 4 * rate, kFourBytesOf32Bits});
    append("data", {bytes});
    switch (values.type_id()) {
    case arrow::Type::FLOAT:
        appendAsFloats<arrow::FloatArray>(values, 1, wav);
        break;
    case arrow::Type::DOUBLE:
        appendAsFloats<arrow::DoubleArray>(values, 1, wav);
        break;
    case arrow::Type::INT16:
        appendAsFloats<arrow::Int16Array>(values, 0x1p15, wav);
        break;
    default:
        throw std::runtime_error("its samples are " + values.type()->ToString() +
                                 "; save them as one list of floats");
    }
    return wav;
}

std::shared_ptr<arrow::Array> wavsOfColumn(const arrow::StructArray& column) {
    requireOk(column.ValidateFull());
    arrow::LargeBinaryBuilder wavs;
    for (int64_t row = 0; row < column.length(); ++row) {
        const auto samples = std::dynamic_pointer_cast<arrow::BaseListScalar>(
            valueOf(column.GetFieldByName("array")->GetScalar(row)));
        const std::string rate = valueOf(column.GetFieldByName("sampling_rate")->GetScalar(row))->ToString();
        requireOk(column.IsValid(row) && samples && samples->is_valid
                      ? wavs.Append(wavOfSamples(*samples->value, std::strtoul(rate.c_str(), nullptr, 10)))
                      : wavs.AppendNull());
    }
    return valueOf(wavs.Finish());
}

}  // namespace

bool holdsSamples(const arrow::Field& field) {
    const auto* members = dynamic_cast<const arrow::StructType*>(field.type().get());
    return members != nullptr && members->GetFieldByName("array") &&
           members->GetFieldByName("sampling_rate") && !members->GetFieldByName("bytes");
}

void writeSamplesAsWav(const std::function<void(const BatchTaker&)>& walk, const std::string& column,
                       const std::string& target) {
    std::filesystem::create_directories(std::filesystem::path(target).parent_path());
    const auto lock = valueOf(arrow::io::FileOutputStream::Open(target + ".lock"));
    flock(lock->file_descriptor(), LOCK_EX);
    if (std::filesystem::exists(target)) {
        return;
    }
    const std::string partial = target + ".partial";
    try {
        const auto schema = arrow::schema({arrow::field(column, arrow::large_binary())});
        const auto file = valueOf(arrow::io::FileOutputStream::Open(partial));
        const auto writer = valueOf(arrow::ipc::MakeStreamWriter(file, schema));
        walk([&](const arrow::RecordBatch& batch) {
            const auto wavs =
                wavsOfColumn(dynamic_cast<const arrow::StructArray&>(*batch.GetColumnByName(column)));
            requireOk(writer->WriteRecordBatch(*arrow::RecordBatch::Make(schema, wavs->length(), {wavs})));
            return true;
        });
        requireOk(writer->Close());
        requireOk(file->Close());
        std::filesystem::rename(partial, target);
    } catch (const std::exception&) {
        std::filesystem::remove(partial);
        throw;
    }
}

}  // namespace wavtune::speech
