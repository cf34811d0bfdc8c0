// CMU Sphinx: etc/<name>.fileids names recordings below wav/, and etc/<name>.transcription has a line of
// "<s> TEXT </s> (<id>)" for each.

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

/// Without silences and noises, or the number of a word's second pronunciation.
std::string spokenSphinxWords(std::string_view line) {
    std::string text;
    while (!line.empty()) {
        const auto [word, rest] = firstWordAndRest(line);
        if (!word.empty() && !word.starts_with('<') && !word.starts_with("++")) {
            text.append(text.empty() ? "" : " ")
                .append(word.substr(0, word.ends_with(')') ? word.rfind('(') : word.size()));
        }
        line = rest;
    }
    return text;
}

class SphinxLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        std::vector<Listing> listings;
        const auto consider = [&listings](fs::path file) {
            const bool isPart = file.extension() == ".fileids" || file.extension() == ".transcription";
            if (isPart && fs::is_regular_file(file.replace_extension(".fileids")) &&
                fs::is_regular_file(file.replace_extension(".transcription"))) {
                listings.push_back({file, splitInName(file.stem().native())});
            }
        };
        consider(path);
        for (const FolderNames& folder : {namesIn(path), namesIn(path / "etc")}) {
            for (const std::string& name : folder.files) {
                if (name.ends_with(".fileids")) {
                    consider(folder.path / name);
                }
            }
        }
        return listings;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        const fs::path idFile = fs::path(file).replace_extension(".fileids");
        const fs::path recordings = file.parent_path().parent_path() / "wav";
        const std::string text = readListingText(file, source, reporter);
        const std::string idText = readListingText(idFile, source, reporter);
        Dataset rows{.layout = "Sphinx"};
        LineReader lines(text, file);
        for (LineReader ids(idText, idFile);;) {
            const bool hasId = ids.next();
            if (lines.next() != hasId) {
                throw InputError(
                    "{} and {} differ in their number of lines; they need one for each recording",
                    idFile.string(), file.filename().string());
            }
            if (!hasId) {
                return rows;
            }
            const fs::path id = trimmed(ids.line());
            std::string_view line = trimmed(lines.line());
            if (const size_t open = line.rfind('('); line.ends_with(')') && open != std::string_view::npos) {
                const fs::path named = line.substr(open + 1, line.size() - open - 2);
                if (lowerCased(named.filename().native()) != lowerCased(id.filename().native())) {
                    rows.problems.push_back(
                        {file, lines.number(),
                         printable(
                             fmt::format("it is the text of {}, where {} has {}; put both in the same order",
                                         named.string(), idFile.filename().string(), id.string()))});
                    continue;
                }
                line = line.substr(0, open);
            }
            rows.clips.push_back({.audio = fs::is_directory(recordings) ? recordings / id : id,
                                  .text = spokenSphinxWords(line),
                                  .speaker = id.parent_path().filename().string(),
                                  .file = file,
                                  .row = lines.number()});
        }
    }
};

}  // namespace

const Layout& sphinxLayout() {
    static const SphinxLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
