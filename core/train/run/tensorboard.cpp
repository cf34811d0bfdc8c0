#include "core/train/run/tensorboard.h"

#include <atomic>
#include <bit>
#include <ctime>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include "core/platform/devices/usage.h"

namespace wavtune::train {
namespace {

template <class Number>
std::string littleEndianBytes(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// The few Protocol Buffers encodings that an event needs. Each field starts with its number and wire type.
class ProtoMessage {
public:
    ProtoMessage& addInteger(int field, int64_t value) { return add(field, 0, varint(value)); }
    ProtoMessage& addDouble(int field, double value) { return add(field, 1, littleEndianBytes(value)); }
    ProtoMessage& addBytes(int field, const std::string& value) {
        return add(field, 2, varint(value.size()) + value);
    }
    ProtoMessage& addFloat(int field, float value) { return add(field, 5, littleEndianBytes(value)); }

    const std::string& bytes() const { return bytes_; }

private:
    static std::string varint(uint64_t value) {
        std::string encoded;
        for (; value >= 0x80; value >>= 7) {
            encoded += static_cast<char>(value | 0x80);
        }
        return encoded + static_cast<char>(value);
    }

    ProtoMessage& add(int field, int wireType, const std::string& payload) {
        bytes_ += varint(field << 3 | wireType) + payload;
        return *this;
    }

    std::string bytes_;
};

// Field numbers of TensorBoard's event.proto and summary.proto.
constexpr int kEventWallTime = 1;
constexpr int kEventStep = 2;
constexpr int kEventFileVersion = 3;
constexpr int kEventSummary = 5;
constexpr int kSummaryValue = 1;
constexpr int kValueTag = 1;
constexpr int kValueNumber = 2;

std::string scalarsMessage(double time, int64_t step,
                           const std::vector<std::pair<std::string, double>>& scalars) {
    ProtoMessage summary;
    for (const auto& [tag, number] : scalars) {
        ProtoMessage value;
        value.addBytes(kValueTag, tag).addFloat(kValueNumber, static_cast<float>(number));
        summary.addBytes(kSummaryValue, value.bytes());
    }
    ProtoMessage event;
    event.addDouble(kEventWallTime, time)
        .addInteger(kEventStep, step)
        .addBytes(kEventSummary, summary.bytes());
    return event.bytes();
}

/// The bytes, then their CRC-32C, masked as TensorFlow's records have it.
std::string withRecordChecksum(const std::string& bytes) {
    uint32_t crc = ~uint32_t{0};
    for (const char byte : bytes) {
        crc ^= static_cast<unsigned char>(byte);
        for (int bit = 0; bit < 8; ++bit) {
            crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0x82F63B78 : 0);
        }
    }
    return bytes + littleEndianBytes<uint32_t>(std::rotr(~crc, 15) + 0xA282EAD8);
}

fs::path newTensorBoardFile(const fs::path& runsFolder, std::time_t now) {
    static std::atomic<int> filesStarted = 0;
    const fs::path folder =
        runsFolder / fmt::format("{:%b%d_%H-%M-%S}_{}", fmt::localtime(now), platform::hostName());
    fs::create_directories(folder);
    return folder / fmt::format("events.out.tfevents.{}.{}.{}.{}", now, platform::hostName(), getpid(),
                                filesStarted++);
}

}  // namespace

TensorBoardWriter::TensorBoardWriter(const fs::path& runsFolder) {
    const std::time_t now = std::time(nullptr);
    path_ = newTensorBoardFile(runsFolder, now);
    file_ = openFile(path_, O_WRONLY | O_CREAT | O_APPEND);
    ProtoMessage event;
    event.addDouble(kEventWallTime, static_cast<double>(now)).addBytes(kEventFileVersion, "brain.Event:2");
    writeRecord(event.bytes());
}

void TensorBoardWriter::add(const TimedEvent& timed) {
    if (const auto* step = std::get_if<StepEvent>(&timed.event)) {
        writeRecord(scalarsMessage(timed.time, step->step,
                                   {{"train/loss", step->loss},
                                    {"train/grad_norm", step->gradNorm},
                                    {"train/learning_rate", step->learningRate},
                                    {"train/epoch", step->epoch}}));
    } else if (const auto* eval = std::get_if<EvalEvent>(&timed.event)) {
        const std::string prefix = eval->set == "test" ? "test/"
                                   : eval->set.empty() ? "eval/"
                                                       : "eval/" + eval->set + "_";
        writeRecord(scalarsMessage(
            timed.time, eval->step,
            {{prefix + "loss", eval->loss},
             {prefix + (eval->accuracy ? "accuracy" : "wer"), eval->accuracy.value_or(eval->wer)},
             {prefix + (eval->f1 ? "f1" : "cer"), eval->f1.value_or(eval->cer)},
             {prefix + "runtime", eval->runtime}}));
    }
}

void TensorBoardWriter::writeRecord(const std::string& message) {
    const std::string length = littleEndianBytes<uint64_t>(message.size());
    writeAll(file_, withRecordChecksum(length) + withRecordChecksum(message), path_);
}

}  // namespace wavtune::train
