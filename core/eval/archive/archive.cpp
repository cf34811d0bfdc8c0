#include "core/eval/archive/archive.h"

#include <map>
#include <set>

#include <fcntl.h>

#include "core/base/format.h"
#include "core/base/moved_files.h"
#include "core/base/random.h"
#include "core/base/unicode.h"
#include "core/speech/audio/audio_address.h"
#include "core/train/run/state_file.h"

namespace wavtune::eval {

/// This is outside the unnamed namespace, where lookup would not find a Record's JSON conversions.
struct RecordingList {
    std::vector<Recording> recordings;

    static void fields(auto& self, auto visit) { visit("recordings", self.recordings); }
};

namespace {

constexpr int64_t kMaxArchiveFileBytes = 1024 * kMiB;

bool isMissing(const Recording& recording) {
    std::error_code hidden;
    return !fs::exists(speech::fileBehind(recording.file.native()), hidden);
}

void followMoves(std::vector<Recording>& recordings) {
    const MovedFiles moved;
    for (Recording& recording : recordings) {
        recording.file = moved.current(recording.file);
        recording.segmentedIn = moved.current(recording.segmentedIn);
    }
}

/// Finds the entries that newly found recordings stand for.
class ListedRecordings {
public:
    explicit ListedRecordings(const std::vector<Recording>& listed) : listed_(listed) {
        for (size_t index = 0; index < listed.size(); ++index) {
            byId_.try_emplace(listed[index].id, index);
            byFile_.try_emplace(listed[index].file, index);
            byHash_.emplace(listed[index].hash, index);
        }
    }

    std::optional<size_t> find(const Recording& found) const {
        if (!found.id.empty()) {
            return byId_.contains(found.id) ? std::optional(byId_.at(found.id)) : std::nullopt;
        }
        // Another length means another recording under the same name.
        if (const auto same = byFile_.find(found.file);
            same != byFile_.end() && (listed_[same->second].hash == found.hash ||
                                      std::abs(listed_[same->second].seconds - found.seconds) < 0.01)) {
            return same->second;
        }
        for (auto [entry, end] = byHash_.equal_range(found.hash); entry != end; ++entry) {
            if (isMissing(listed_[entry->second])) {
                return entry->second;
            }
        }
        return std::nullopt;
    }

private:
    const std::vector<Recording>& listed_;
    std::map<std::string, size_t> byId_;
    std::map<std::string, size_t> byFile_;
    std::multimap<std::string, size_t> byHash_;
};

}  // namespace

fs::path Archive::editsFolder() const {
    return train::ReviewFolder(root_).root() / "transcripts";
}

std::vector<Recording> Archive::recordings() const {
    std::vector<Recording> recordings = train::loadStateFile<RecordingList>(listFile()).recordings;
    for (const Recording& recording : recordings) {
        const bool staysInside =
            recording.name.is_relative() && std::ranges::count(recording.name, fs::path("..")) == 0;
        if (!isPlainName(recording.id) || !staysInside) {
            throw InputError("{} has a damaged entry for {}; delete that entry", listFile().string(),
                             printable(recording.file.native()));
        }
    }
    followMoves(recordings);
    return recordings;
}

std::vector<RecordingStatus> Archive::survey() const {
    std::vector<RecordingStatus> statuses;
    for (const Recording& recording : recordings()) {
        RecordingStatus& status = statuses.emplace_back(RecordingStatus{recording, isMissing(recording)});
        std::error_code absent;
        const fs::file_time_type time = fs::last_write_time(draftFile(recording), absent);
        status.draftTime = absent ? std::nullopt : std::optional(time);
        for (const Utterance& line : checkedLinesOf(recording)) {
            status.checkedSeconds += line.end - line.start;
        }
    }
    return statuses;
}

std::vector<Recording> Archive::add(std::vector<Recording> found) const {
    train::changeStateFile<RecordingList>(listFile(), [&](RecordingList& list) {
        list.recordings = recordings();
        const ListedRecordings listed(list.recordings);
        std::vector<Recording*> fresh;
        std::map<std::string, const Recording*> firstOfFile;
        std::vector<Recording*> repeated;
        std::set<fs::path> taken;
        for (const Recording& recording : list.recordings) {
            taken.insert(recording.name);
        }
        for (Recording& recording : found) {
            recording.file = fs::absolute(recording.file).lexically_normal();
            if (const std::optional<size_t> index = listed.find(recording)) {
                Recording& entry = list.recordings[*index];
                recording.id = entry.id;
                recording.name = entry.name;
                recording.segmentedIn =
                    recording.segmentedIn.empty() ? entry.segmentedIn : recording.segmentedIn;
                entry = recording;
            } else {
                (firstOfFile.try_emplace(recording.file.native() + recording.segmentedIn, &recording).second
                     ? fresh
                     : repeated)
                    .push_back(&recording);
            }
        }
        nameDistinctly(fresh, std::move(taken));
        for (Recording* recording : fresh) {
            if (recording->id.empty()) {
                recording->id = fmt::format(
                    "{:016x}",
                    RandomKey().named(recording->hash.c_str()).named(recording->name.c_str()).bits());
            }
            list.recordings.push_back(*recording);
        }
        for (Recording* recording : repeated) {
            *recording = *firstOfFile.at(recording->file.native() + recording->segmentedIn);
        }
    });
    return found;
}

void Archive::remove(const Recording& recording) const {
    train::changeStateFile<RecordingList>(listFile(), [&](RecordingList& list) {
        std::erase_if(list.recordings, [&](const Recording& listed) { return listed.id == recording.id; });
    });
}

std::optional<Draft> Archive::draftOf(const Recording& recording) const {
    const fs::path file = draftFile(recording);
    return fs::exists(file) ? std::optional(draftOfBytes(readFile(file, kMaxArchiveFileBytes), file))
                            : std::nullopt;
}

void Archive::save(const Recording& recording, const Draft& draft) const {
    fs::create_directories(draftsFolder());
    writeFileAtomically(draftFile(recording), bytesOfDraft(draft));
}

std::string Archive::keep(const speech::Vocabulary& vocabulary) const {
    std::string key = fmt::format("{:016x}", RandomKey().named(toLine(vocabulary).c_str()).bits());
    fs::create_directories(draftsFolder());
    writeJson(draftsFolder() / (key + ".json"), vocabulary);
    return key;
}

OpenRecording Archive::open(const Recording& recording) const {
    OpenRecording open{recording, draftOf(recording).value_or(Draft())};
    if (isPlainName(open.draft.vocabulary)) {
        open.vocabulary =
            readJsonObject(draftsFolder() / (open.draft.vocabulary + ".json")).get<speech::Vocabulary>();
    }
    open.transcript = transcriptOf(recording, open.draft.utterances);
    return open;
}

TimedTranscript Archive::transcriptOf(const Recording& recording, std::vector<Utterance> drafted) const {
    const fs::path file = editsFile(recording);
    const std::string log = fs::exists(file) ? readFile(file, kMaxArchiveFileBytes) : "";
    for (const Json& edit : parseJsonLog(log)) {
        requireKnownFormat(edit, file, kTranscriptFormatVersion);
        try {
            applyEdit(edit.get<TranscriptEdit>(), drafted);
        } catch (const Json::exception& error) {
            throw InputError("{} has a damaged line; mend or delete it: {:.200} ({:.200})", file.string(),
                             toLine(edit), error.what());
        }
    }
    return {recording.file, recording.seconds, std::move(drafted), recording.segmentedIn};
}

std::vector<Utterance> Archive::checkedLinesOf(const Recording& recording) const {
    std::vector<Utterance> lines = transcriptOf(recording, {}).utterances;
    std::erase_if(lines, [](const Utterance& line) { return !line.isChecked() || line.words.empty(); });
    return lines;
}

void Archive::save(const Recording& recording, const std::vector<TranscriptEdit>& edits) const {
    fs::create_directories(editsFolder());
    const fs::path path = editsFile(recording);
    const FileDescriptor file = openFile(path, O_RDWR | O_CREAT | O_APPEND);
    endTornLine(file, path);
    std::string rows;
    for (const TranscriptEdit& edit : edits) {
        Json row = edit;
        row["format_version"] = kTranscriptFormatVersion;
        rows += toLine(row) + '\n';
    }
    writeAll(file, rows, path);
    syncToDisk(path);
}

fs::path recordingsFolder() {
    return stateFolder() / "recordings";
}

}  // namespace wavtune::eval
