// LJSpeech: wavs/ and a metadata.csv of "<id>|<text>|<text with numbers spelled out>" lines, with no header.

#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/clips/audio_paths.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

class LjSpeechLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        const fs::path table = fs::is_directory(path) ? path / "metadata.csv" : path;
        if (table.filename() != "metadata.csv" || !fs::is_regular_file(table) ||
            !fs::is_directory(table.parent_path() / "wavs")) {
            return {};
        }
        const std::string start = peekAtTextFile(table);
        LineReader lines(start, table);
        const std::vector<std::string_view> cells = cutAt(lines.next() ? lines.line() : "", '|');
        // A header has no digit in its first name, and names no recording.
        const bool startsWithClip = cells.size() > 1 &&
                                    cells[0].find_first_of(",;\t") == std::string_view::npos &&
                                    (cells[0].find_first_of("0123456789") != std::string_view::npos ||
                                     locateAudio(std::string(cells[0]), table));
        return startsWithClip ? std::vector<Listing>{{table}} : std::vector<Listing>();
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        Dataset rows{.layout = "LJSpeech"};
        const std::string text = readListingText(file, source, reporter);
        for (LineReader lines(text, file); lines.next();) {
            std::vector<std::string_view> cells = cutAt(lines.line(), '|');
            while (cells.size() > 2 && trimmed(cells.back()).empty()) {
                cells.pop_back();
            }
            if (cells.size() < 2) {
                rows.problems.push_back({file, lines.number(), "the row has no |; write it as id|text"});
                continue;
            }
            rows.clips.push_back({.audio = std::string(trimmed(cells.front())),
                                  .text = std::string(trimmed(cells.back())),
                                  .file = file,
                                  .row = lines.number()});
        }
        return rows;
    }
};

}  // namespace

const Layout& ljSpeechLayout() {
    static const LjSpeechLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
