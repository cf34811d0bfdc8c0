#include "core/train/run/ledger.h"

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <xxhash.h>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/unicode.h"

namespace wavtune::train {
namespace {

/// By Writer.
constexpr std::array<std::string_view, 5> kWriterNames = {"train", "eval", "align", "lm", "transcribe"};
constexpr int64_t kMaxLedgerBytes = 1024 * kMiB;
constexpr int64_t kMaxPageBytes = 1024 * kMiB;
constexpr std::string_view kPageChecksumStart = "<!-- wavtune checksum ";

/// Nobody edits a tensor file by hand, so its size and its start tell it from another.
std::string checksumOfFile(const fs::path& path) {
    constexpr int64_t kPieceBytes = 32 * kMiB;
    const InputFile file = openRegularFile(path);
    const bool holdsTensors = path.extension() == ".safetensors" || path.extension() == ".logits";
    const int64_t end = holdsTensors ? std::min(file.size, kPieceBytes) : file.size;
    uint64_t hash = file.size;
    for (int64_t start = 0; start < end; start += kPieceBytes) {
        const std::string piece = readAt(file.descriptor, start, std::min(kPieceBytes, end - start));
        hash = XXH3_64bits_withSeed(piece.data(), piece.size(), hash);
    }
    return fmt::format("{:016x}", hash);
}

void appendToLedger(const fs::path& folder, Json line) {
    const fs::path path = Ledger::fileIn(folder);
    const FileDescriptor file = openFile(path, O_RDWR | O_CREAT | O_APPEND);
    line["format_version"] = kRunFormatVersion;
    endTornLine(file, path);
    writeAll(file, toLine(line) + '\n', path);
}

}  // namespace

Ledger::Ledger(const fs::path& folder) : folder_(folder) {
    std::error_code hidden;
    const std::string text =
        fs::exists(fileIn(folder), hidden) ? readFile(fileIn(folder), kMaxLedgerBytes) : "";
    for (const Json& line : parseJsonLog(text)) {
        requireKnownFormat(line, fileIn(folder));
        const std::string name = withBytesRestored(asText(line.value("file", Json(""))));
        const auto* writer = std::ranges::find(kWriterNames, asText(line.value("job", Json())));
        if (line.value("run", Json()) == "open") {
            runState_ = RunState::Open;
            std::erase_if(rows_, [](const auto& listed) { return isRun(listed.second.writer); });
            for (const Json& other : line.value("others", Json())) {
                rows_[asText(other)] = {Writer::Training, ""};
            }
        } else if (line.contains("run")) {
            runState_ = RunState::Closed;
        } else if (writer != kWriterNames.end()) {
            rows_[name] = {static_cast<Writer>(writer - kWriterNames.begin()),
                           asText(line.value("checksum", Json("")))};
            checksums_.insert(rows_[name].checksum);
        }
    }
}

std::optional<Ledger::Entry> Ledger::find(const fs::path& file) const {
    const auto row = rows_.find(nameOf(file));
    if (row == rows_.end()) {
        return std::nullopt;
    }
    return Entry{
        row->second.writer, !row->second.checksum.empty(),
        fs::is_regular_file(fs::symlink_status(file)) && row->second.checksum == checksumOfFile(file)};
}

bool Ledger::knowsContentOf(const fs::path& file) const {
    return checksums_.contains(checksumOfFile(file));
}

bool Ledger::lists(Writer writer) const {
    return std::ranges::any_of(rows_,
                               [writer](const auto& listed) { return listed.second.writer == writer; });
}

void Ledger::add(const fs::path& file, Writer writer) const {
    appendToLedger(folder_, {{"file", nameOf(file)},
                             {"job", kWriterNames.at(static_cast<size_t>(writer))},
                             {"checksum", checksumOfFile(file)}});
}

void Ledger::disown(const fs::path& file, Writer writer) const {
    appendToLedger(folder_, {{"file", nameOf(file)}, {"job", kWriterNames.at(static_cast<size_t>(writer))}});
}

void Ledger::openRun(const std::vector<fs::path>& others) const {
    Json names = Json::array();
    for (const fs::path& file : others) {
        names.push_back(nameOf(file));
    }
    appendToLedger(folder_, {{"run", "open"}, {"others", names}});
    syncToDisk(fileIn(folder_));
}

void Ledger::closeRun() const {
    appendToLedger(folder_, {{"run", "closed"}});
}

std::string Ledger::nameOf(const fs::path& file) const {
    return file.lexically_relative(folder_);
}

std::string withChecksum(const std::string& page) {
    return fmt::format("{}{}{:016x} -->\n", page, kPageChecksumStart, XXH3_64bits(page.data(), page.size()));
}

bool isOwnPage(const fs::path& file) {
    if (!fs::is_regular_file(fs::symlink_status(file)) || fs::file_size(file) > kMaxPageBytes) {
        return false;
    }
    const std::string page = readFile(file, kMaxPageBytes);
    const size_t end = page.rfind(kPageChecksumStart);
    if (end != std::string::npos) {
        return page == withChecksum(page.substr(0, end));
    }
    // Release 0.1.0 only marked its reports and model cards.
    return page.find(R"(content="wavtune 0.1.0")") != std::string::npos ||
           (page.find("<!-- Written by wavtune. Delete this line") != std::string::npos &&
            page.ends_with("\n```\n"));
}

}  // namespace wavtune::train
