#include "core/data/layouts/layout.h"

#include <algorithm>

#include "core/data/text_file.h"
#include "core/text/unicode.h"

namespace wavtune {

std::string standardSplitName(std::string_view name) {
    std::string standard = lowerCased(trimmed(name));
    std::ranges::replace_if(
        standard, [](char character) { return character == '_' || character == '.'; }, '-');
    return standard == "dev" || standard == "val" || standard == "valid" ? "validation" : standard;
}

std::vector<fs::directory_entry> visibleEntries(const fs::path& folder) {
    std::vector<fs::directory_entry> entries;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
        if (!entry.path().filename().native().starts_with('.') && entry.exists(unreadable)) {
            entries.push_back(entry);
        }
    }
    std::ranges::sort(entries);
    return entries;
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

}  // namespace wavtune
