#include "core/data/layouts/layout.h"

#include <algorithm>

#include "core/base/text_file.h"
#include "core/base/unicode.h"

namespace wavtune {

std::string standardSplitName(std::string_view name) {
    std::string standard = lowerCased(trimmed(name));
    std::ranges::replace_if(
        standard, [](char character) { return character == '_' || character == '.'; }, '-');
    return standard == "dev" || standard == "val" || standard == "valid" ? "validation" : standard;
}

bool hasRowsAfter(const fs::path& file, int headerLines) {
    const std::string start = peekAtTextFile(file);
    LineReader lines(start, file);
    int count = 0;
    while (count <= headerLines && lines.next()) {
        ++count;
    }
    return count > headerLines;
}

std::string readListingText(const fs::path& file, const DataSource& source, Reporter& reporter) {
    return readTextFile(file, reporter, source.encoding);
}

std::pair<std::string_view, std::string_view> firstWordAndRest(std::string_view line) {
    line = trimmed(line);
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    return {word, trimmed(line.substr(word.size()))};
}

std::string withoutBracketedTags(std::string_view text) {
    std::string rest;
    for (size_t open = text.find('['); open != std::string_view::npos; open = text.find('[')) {
        const size_t close = text.find(']', open);
        if (close == std::string_view::npos) {
            break;
        }
        rest.append(text.substr(0, open)).append(" ");
        text.remove_prefix(close + 1);
    }
    return onOneLine(rest.append(text));
}

void addColumn(Clip& clip, std::string name, std::string value, const DataSource& source) {
    if (source.keepsColumns || source.target == Target::Label) {
        clip.columns.push_back({std::move(name), std::move(value)});
    }
}

}  // namespace wavtune
