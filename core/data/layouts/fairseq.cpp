// fairseq: <split>.tsv has the recordings' folder, then "<path>\t<samples>" lines. Line by line, <split>.wrd
// has their words, .ltr their letters with | after each word, and .phn their phones.

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

std::vector<std::string> fairseqTextsOf(fs::path table) {
    std::vector<std::string> kinds;
    for (const char* kind : {"wrd", "ltr", "phn"}) {
        if (fs::is_regular_file(table.replace_extension(kind))) {
            kinds.emplace_back(kind);
        }
    }
    return kinds;
}

bool isFairseqTable(const fs::path& file) {
    if (file.extension() != ".tsv" || !fs::is_regular_file(file) || fairseqTextsOf(file).empty()) {
        return false;
    }
    const std::string start = peekAtTextFile(file);
    return trimmed(std::string_view(start).substr(0, start.find('\n'))).find('\t') == std::string_view::npos;
}

std::string wordsOfLetters(std::string letters) {
    std::erase(letters, ' ');
    std::ranges::replace(letters, '|', ' ');
    return std::string(trimmed(letters));
}

class FairseqLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        if (isFairseqTable(path)) {
            return {{path}};
        }
        std::vector<Listing> listings;
        for (const std::string& name : namesIn(path).files) {
            if (name.ends_with(".tsv") && isFairseqTable(path / name)) {
                listings.push_back({path / name, standardSplitName(fs::path(name).stem().native()),
                                    hasRowsAfter(path / name, 1)});
            }
        }
        return listings;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        Dataset rows{.layout = "fairseq", .tiers = fairseqTextsOf(file)};
        const std::string kind = source.tier.empty() ? rows.tiers.at(0) : source.tier;
        if (std::ranges::count(rows.tiers, kind) == 0) {
            throw InputError("{} has no tier '{}'; give --tier {}", file.string(), printable(kind),
                             fmt::join(rows.tiers, " or "));
        }
        const fs::path textFile = fs::path(file).replace_extension(kind);
        const std::string table = readListingText(file, source, reporter);
        const std::string allTexts = readListingText(textFile, source, reporter);
        std::vector<std::string_view> texts = cutAt(allTexts, '\n');  // A blank line is an empty text.
        texts.pop_back();

        LineReader lines(table, file);
        lines.next();
        const fs::path root = lines.number() == 1 ? trimmed(lines.line()) : "";
        for (bool hasRow = lines.number() > 1 || lines.next(); hasRow; hasRow = lines.next()) {
            const std::string_view name = trimmed(lines.line().substr(0, lines.line().find('\t')));
            rows.clips.push_back({.audio = root / name, .file = file, .row = lines.number()});
        }
        while (texts.size() > rows.clips.size() && trimmed(texts.back()).empty()) {
            texts.pop_back();
        }
        if (texts.size() != rows.clips.size()) {
            throw InputError("{} lists {}, and {} has {}; it needs one for each", file.string(),
                             countOf(std::ssize(rows.clips), "recording"), textFile.filename().string(),
                             countOf(std::ssize(texts), "line"));
        }
        for (size_t i = 0; i < texts.size(); ++i) {
            const std::string text(trimmed(texts[i]));
            rows.clips[i].text = kind == "ltr" ? wordsOfLetters(text) : text;
        }
        return rows;
    }
};

}  // namespace

const Layout& fairseqLayout() {
    static const FairseqLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
