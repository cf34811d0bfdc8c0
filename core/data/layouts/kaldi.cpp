// Kaldi's data folders, whose files have lines of a key and a value: text, wav.scp, utt2spk and the like, and
// segments if an utterance is only a part of a recording.

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"
#include "core/data/layouts/wav_scp.h"

namespace wavtune::data {
namespace {

constexpr int kMaxKaldiDepth = 3;

class KaldiTable {
public:
    struct Entry {
        std::string_view key;
        std::string_view value;
        int64_t line = 0;
    };

    /// Empty if there is no such file.
    KaldiTable(fs::path file, const DataSource& source, Reporter& reporter)
        : file_(std::move(file)),
          text_(fs::is_regular_file(file_) ? readListingText(file_, source, reporter) : "") {
        for (LineReader lines(text_, file_); lines.next();) {
            const auto [key, value] = firstWordAndRest(lines.line());
            places_.emplace(key, entries_.size());
            entries_.push_back({key, value, lines.number()});
        }
    }
    KaldiTable(const KaldiTable&) = delete;
    KaldiTable& operator=(const KaldiTable&) = delete;

    const fs::path& file() const { return file_; }
    const std::vector<Entry>& entries() const { return entries_; }
    bool has(std::string_view key) const { return places_.contains(key); }

    std::string_view valueOf(std::string_view key) const {
        return has(key) ? entries_[places_.at(key)].value : "";
    }

    std::string_view require(std::string_view key) const {
        if (!has(key)) {
            throw InputError("{:.100} is not in {}; add it there, or remove the line", key,
                             file_.filename().string());
        }
        return valueOf(key);
    }

private:
    fs::path file_;
    std::string text_;
    std::vector<Entry> entries_;
    std::unordered_map<std::string_view, size_t> places_;
};

/// Takes the times of "<recording> <start> <end> [<channel>]", and returns the recording.
std::string_view readKaldiSegment(std::string_view segment, Clip& clip) {
    const auto [recording, times] = firstWordAndRest(segment);
    const auto [start, rest] = firstWordAndRest(times);
    const auto secondsIn = [segment](std::string_view word) {
        std::string number(word);
        std::ranges::replace(number, ',', '.');
        const double seconds = parseNumber<double>(number).value_or(NAN);
        if (std::isnan(seconds)) {
            throw InputError("its segment is '{:.100}'; give a recording, and a start and end in seconds",
                             segment);
        }
        return seconds;
    };
    clip.offset = secondsIn(start);
    const double end = secondsIn(firstWordAndRest(rest).first);
    clip.duration = end == -1 ? 0 : end - clip.offset;
    if (clip.offset < 0 || (end != -1 && clip.duration <= 0)) {
        throw InputError("its segment does not end after it starts; correct its times");
    }
    return recording;
}

/// utt2lang, spk2gender and the like.
std::map<std::string, KaldiTable> kaldiColumnsIn(const fs::path& folder, const DataSource& source,
                                                 Reporter& reporter) {
    std::map<std::string, KaldiTable> tables;
    for (const std::string& name : namesIn(folder).files) {
        const bool isColumn = (name.starts_with("utt2") || name.starts_with("spk2")) &&
                              name.find('.') == std::string::npos && name != "utt2spk" && name != "spk2utt" &&
                              name != "utt2dur" && name != "utt2num_frames";
        if (isColumn && (source.keepsColumns || source.target == config::Target::Label)) {
            tables.try_emplace(name, folder / name, source, reporter);
        }
    }
    return tables;
}

class KaldiLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        if (const fs::path name = path.filename(); !fs::is_directory(path)) {
            const bool isPart = (name == "wav.scp" || name == "text" || name == "segments") &&
                                fs::is_regular_file(path.parent_path() / "wav.scp");
            return isPart ? std::vector<Listing>{{path.parent_path()}} : std::vector<Listing>();
        }
        std::vector<Listing> listings;
        walkFolders(path, kMaxKaldiDepth, [&](const FolderNames& folder) {
            const std::string name = folder.path.filename();
            if (std::ranges::binary_search(folder.files, "wav.scp")) {
                listings.push_back({folder.path, folder.path == path ? "" : standardSplitName(name)});
                return Walk::NoDeeper;  // Below are its parts for parallel jobs.
            }
            const bool isWorkInProgress =
                folder.path != path && (name == "local" || name == "exp" || name == "dump");
            return isWorkInProgress ? Walk::NoDeeper : Walk::Deeper;
        });
        return listings;
    }

    Dataset read(const fs::path& folder, const DataSource& source, Reporter& reporter) const override {
        const KaldiTable recordings(folder / "wav.scp", source, reporter);
        const KaldiTable segments(folder / "segments", source, reporter);
        const KaldiTable texts(folder / "text", source, reporter);
        const KaldiTable speakers(folder / "utt2spk", source, reporter);
        const std::map<std::string, KaldiTable> columns = kaldiColumnsIn(folder, source, reporter);
        const KaldiTable& utterances = segments.entries().empty() ? recordings : segments;

        Dataset rows{.layout = "Kaldi"};
        for (const auto& [utterance, value, line] : utterances.entries()) {
            try {
                Clip clip{.file = utterances.file(), .row = line};
                clip.audio = audioOfScpEntry(
                    &utterances == &segments ? recordings.require(readKaldiSegment(value, clip)) : value);
                clip.text = source.target == config::Target::Label ? texts.valueOf(utterance)
                                                                   : texts.require(utterance);
                const std::string_view speaker = speakers.valueOf(utterance);
                clip.speaker = composed(speaker);
                for (const auto& [name, table] : columns) {
                    addColumn(clip, name.substr(4),
                              std::string(table.valueOf(name.starts_with("utt") ? utterance : speaker)),
                              source);
                }
                rows.clips.push_back(std::move(clip));
            } catch (const InputError& error) {
                rows.problems.push_back({utterances.file(), line, printable(error.what())});
            }
        }
        for (const KaldiTable::Entry& entry : texts.entries()) {
            try {
                utterances.require(entry.key);
            } catch (const InputError& error) {
                rows.problems.push_back({texts.file(), entry.line, printable(error.what())});
            }
        }
        return rows;
    }
};

}  // namespace

const Layout& kaldiLayout() {
    static const KaldiLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
