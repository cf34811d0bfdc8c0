// LibriSpeech: <subset>/<speaker>/<chapter>/, with the audio and a .trans.txt of "<id> <text>" lines.

#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

constexpr int kMaxChapterDepth = 8;

class LibriSpeechLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        std::vector<Listing> listings;
        const auto consider = [&listings](const fs::path& folder, const std::string& name) {
            if (name.ends_with(".trans.txt")) {
                listings.push_back({folder / name, folder.parent_path().parent_path().filename()});
            }
        };
        consider(path.parent_path(), path.filename());
        walkFolders(path, kMaxChapterDepth, [&consider](const FolderNames& folder) {
            for (const std::string& name : folder.files) {
                consider(folder.path, name);
            }
            return Walk::Deeper;
        });
        return listings;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        Dataset rows{.layout = "LibriSpeech"};
        const std::string text = readListingText(file, source, reporter);
        for (LineReader lines(text, file); lines.next();) {
            const auto [id, words] = firstWordAndRest(lines.line());
            rows.clips.push_back({.audio = file.parent_path() / id,
                                  .text = std::string(words),
                                  .speaker = std::string(id.substr(0, id.find('-'))),
                                  .file = file,
                                  .row = lines.number()});
        }
        return rows;
    }
};

/// Multilingual LibriSpeech: <split>/transcripts.txt, and the audio in <split>/audio/<speaker>/<book>/.
class MultilingualLibriSpeechLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        const auto isSplit = [](const fs::path& folder) {
            std::error_code unreadable;
            return fs::exists(folder / "transcripts.txt", unreadable) &&
                   fs::exists(folder / "segments.txt", unreadable) &&
                   fs::exists(folder / "audio", unreadable);
        };
        if (isSplit(path)) {
            return {{path / "transcripts.txt"}};
        }
        std::vector<Listing> listings;
        for (const char* name : {"train", "dev", "test"}) {
            if (isSplit(path / name)) {
                listings.push_back({path / name / "transcripts.txt", standardSplitName(name)});
            }
        }
        return listings;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        Dataset rows = libriSpeechLayout().read(file, source, reporter);
        rows.layout = "Multilingual LibriSpeech";
        for (Clip& clip : rows.clips) {
            const std::string id = fs::path(clip.audio).filename();
            const std::vector<std::string_view> parts = cutAt(id, '_');
            clip.audio = file.parent_path() / "audio" / parts.front() / parts[parts.size() / 2] / id;
            clip.speaker = parts.front();
        }
        return rows;
    }
};

}  // namespace

const Layout& multilingualLibriSpeechLayout() {
    static const MultilingualLibriSpeechLayout kLayout;
    return kLayout;
}

const Layout& libriSpeechLayout() {
    static const LibriSpeechLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
