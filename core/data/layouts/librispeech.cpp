// LibriSpeech: <subset>/<speaker>/<chapter>/, with the audio and a .trans.txt of "<id> <text>" lines.

#include <set>

#include "core/base/stop_signal.h"
#include "core/data/layouts/layout.h"
#include "core/data/text_file.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

constexpr int kMaxChapterDepth = 8;

void findChapters(const fs::directory_entry& entry, int depth, std::set<fs::path>& visited,
                  std::vector<Listing>& listings) {
    const fs::path& path = entry.path();
    if (path.native().ends_with(".trans.txt") && entry.is_regular_file()) {
        listings.push_back({path, path.parent_path().parent_path().parent_path().filename()});
    } else if (depth <= kMaxChapterDepth && entry.is_directory() &&
               visited.insert(fs::canonical(path)).second) {
        throwIfStopped();
        for (const fs::directory_entry& child : visibleEntries(path)) {
            findChapters(child, depth + 1, visited, listings);
        }
    }
}

class LibriSpeechLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        std::set<fs::path> visited;  // Links may lead in a circle.
        std::vector<Listing> listings;
        findChapters(fs::directory_entry(path), 0, visited, listings);
        return listings;
    }

    Dataset read(const fs::path& file, const DataSource& /*source*/, Reporter& reporter) const override {
        Dataset rows{.layout = "LibriSpeech"};
        const std::string text = readTextFile(file, reporter);
        for (LineReader lines(text, file); lines.next();) {
            const std::string_view line = trimmed(lines.line());
            const std::string_view id = line.substr(0, line.find_first_of(" \t"));
            rows.clips.push_back({.audio = file.parent_path() / id,
                                  .text = std::string(trimmed(line.substr(id.size()))),
                                  .speaker = std::string(id.substr(0, id.find('-'))),
                                  .file = file,
                                  .row = lines.number()});
        }
        return rows;
    }
};

}  // namespace

const Layout& libriSpeechLayout() {
    static const LibriSpeechLayout kLayout;
    return kLayout;
}

}  // namespace wavtune
