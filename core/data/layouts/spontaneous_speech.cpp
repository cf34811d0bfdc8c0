// Common Voice's Spontaneous Speech: audios/ and one table, ss-corpus-<language>.tsv, with a column of
// splits.

#include <algorithm>

#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"
#include "core/data/tables/table_file.h"

namespace wavtune::data {
namespace {

bool isSpontaneousTable(const fs::path& file) {
    return file.filename().native().starts_with("ss-corpus-") && extensionOf(file.native()) == ".tsv";
}

/// Calls `visit` with each row's split and line.
template <class Visit>
void forEachSpontaneousRow(std::string_view text, const fs::path& file, const Visit& visit) {
    LineReader lines(text, file);
    lines.next();
    const std::vector<std::string_view> names = cutAt(lines.line(), '\t');
    const auto column = static_cast<size_t>(std::ranges::find(names, "split") - names.begin());
    while (lines.next()) {
        const std::vector<std::string_view> cells = cutAt(lines.line(), '\t');
        const std::string split = column < cells.size() ? standardSplitName(cells[column]) : "";
        visit(split.empty() ? "unassigned" : split, lines.line());
    }
}

class SpontaneousSpeechLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        fs::path table = path;
        for (const std::string& name : namesIn(path).files) {
            table = isSpontaneousTable(name) ? path / name : table;
        }
        std::vector<Listing> listings;
        if (isSpontaneousTable(table)) {
            // Only the splits' names matter here, and any bytes are valid Latin-1.
            SilentReporter silent;
            forEachSpontaneousRow(readTextFile(table, silent, "latin1"), table,
                                  [&](const std::string& split, std::string_view) {
                                      if (std::ranges::count(listings, split, &Listing::split) == 0) {
                                          listings.push_back({table, split});
                                      }
                                  });
        }
        return listings;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        std::string text = readListingText(file, source, reporter);
        // Blanked, so that the other rows keep their numbers.
        forEachSpontaneousRow(text, file, [&](const std::string& split, std::string_view line) {
            if (split != source.split) {
                std::fill_n(text.begin() + (line.data() - text.data()), line.size(), ' ');
            }
        });
        Dataset rows = readDelimitedTable(text, file, source, Quotes::AreText);
        rows.layout = "Common Voice Spontaneous Speech";
        for (Clip& clip : rows.clips) {
            clip.audio = file.parent_path() / "audios" / clip.audio;
            clip.text = withoutBracketedTags(clip.text);
        }
        return rows;
    }

    std::optional<TablePreview> preview(const fs::path& file, const DataSource& source,
                                        Reporter& reporter) const override {
        return previewDelimitedTable(readListingText(file, source, reporter), file, source, Quotes::AreText);
    }
};

}  // namespace

const Layout& spontaneousSpeechLayout() {
    static const SpontaneousSpeechLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
