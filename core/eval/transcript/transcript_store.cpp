#include "core/eval/transcript/transcript_store.h"

#include <algorithm>
#include <sstream>

#include <fcntl.h>

#include "core/base/json.h"
#include "core/train/run/event_log.h"
#include "core/train/run/state_file.h"

namespace wavtune::eval {
namespace {

constexpr const char* kEntryFile = "transcript.json";
constexpr const char* kUtterancesFile = "utterances.jsonl";
constexpr const char* kTypedCorrectionsFile = "corrections.jsonl";
constexpr int64_t kMaxKeptBytes = 1024 * kMiB;

TranscriptEntry readTranscriptEntry(const fs::path& folder) {
    const Json content = readJsonObject(folder / kEntryFile);
    requireKnownFormat(content, folder / kEntryFile);
    auto entry = content.get<TranscriptEntry>();
    entry.folder = folder;
    return entry;
}

std::vector<Utterance> readUtterances(const fs::path& file) {
    std::vector<Utterance> utterances;
    std::istringstream lines(readFile(file, kMaxKeptBytes));
    for (std::string line; std::getline(lines, line);) {
        const std::string origin = fmt::format("{}:{}", file.string(), utterances.size() + 1);
        utterances.push_back(parseJson(line, origin).get<Utterance>());
    }
    return utterances;
}

TypedCorrections readTypedCorrections(const fs::path& file, int64_t utterances) {
    TypedCorrections corrections;
    std::istringstream lines(fs::exists(file) ? readFile(file, kMaxKeptBytes) : "");
    for (std::string line; std::getline(lines, line);) {
        // A row that a crash cut short is not valid JSON, and is skipped.
        if (const Json row = Json::parse(line, nullptr, /*allow_exceptions=*/false); row.is_object()) {
            if (const int64_t index = row.at("utterance"); index >= 0 && index < utterances) {
                corrections[index] = row.at("text");
            }
        }
    }
    return corrections;
}

}  // namespace

Utterance KeptTranscript::utterance(int64_t index) const {
    return isCorrected(index) ? reworded(heard.at(index), corrections.at(index)) : heard.at(index);
}

bool KeptTranscript::isCorrected(int64_t index) const {
    const auto found = corrections.find(index);
    return found != corrections.end() && found->second != heard.at(index).text();
}

TimedTranscript KeptTranscript::corrected() const {
    TimedTranscript transcript{entry.audio, entry.duration};
    for (int64_t index = 0; index < std::ssize(heard); ++index) {
        transcript.utterances.push_back(utterance(index));
    }
    return transcript;
}

fs::path transcriptsFolder() {
    return stateFolder() / "transcripts";
}

fs::path recordingsFolder() {
    return stateFolder() / "recordings";
}

std::vector<TranscriptEntry> listTranscripts(const fs::path& store) {
    std::vector<TranscriptEntry> entries;
    std::error_code missing;
    for (const fs::directory_entry& folder : fs::directory_iterator(store, missing)) {
        try {
            entries.push_back(readTranscriptEntry(folder.path()));
        } catch (const std::exception&) {
            // It is still being written, or is not ours to read.
        }
    }
    std::ranges::sort(entries, std::greater<>(), &TranscriptEntry::time);
    return entries;
}

KeptTranscript keepTranscript(const fs::path& store, const TimedTranscript& transcript,
                              const std::string& model) {
    fs::create_directories(store);
    int64_t number = 1;
    while (!fs::create_directory(store / std::to_string(number))) {
        ++number;
    }
    const TranscriptEntry entry{transcript.audio, transcript.duration, model, train::eventTimeNow(),
                                store / std::to_string(number)};
    writeJsonLines(entry.folder / kUtterancesFile, transcript.utterances);
    Json content = entry;
    content["format_version"] = kRunFormatVersion;
    writeJson(entry.folder / kEntryFile, content);  // Last, as it marks the folder as whole.
    return {entry, transcript.utterances};
}

KeptTranscript loadTranscript(const fs::path& folder) {
    try {
        KeptTranscript kept{readTranscriptEntry(folder), readUtterances(folder / kUtterancesFile)};
        kept.corrections = readTypedCorrections(folder / kTypedCorrectionsFile, std::ssize(kept.heard));
        return kept;
    } catch (const Json::exception& error) {
        throw InputError("the transcript in {} is damaged; transcribe the recording again ({:.200})",
                         folder.string(), error.what());
    }
}

void saveCorrections(const fs::path& folder, const TypedCorrections& corrections) {
    const fs::path path = folder / kTypedCorrectionsFile;
    const FileDescriptor file = openFile(path, O_RDWR | O_CREAT | O_APPEND);
    endTornLine(file, path);
    std::string rows;
    for (const auto& [index, text] : corrections) {
        rows += toLine({{"utterance", index}, {"text", text}, {"time", train::eventTimeNow()}}) + '\n';
    }
    writeAll(file, rows, path);
    syncToDisk(path);
}

}  // namespace wavtune::eval
