#include "core/data/layouts/layout.h"

#include <algorithm>
#include <cctype>

#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/clips/audio_paths.h"

namespace wavtune::data {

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
    if (source.keepsColumns || source.target == config::Target::Label) {
        clip.columns.push_back({std::move(name), std::move(value)});
    }
}

bool isAudioName(std::string_view name) {
    return mentionsAudioFile(extensionOf(name));
}

std::string splitInName(std::string_view name) {
    std::string spelled = '-' + standardSplitName(name) + '-';
    std::ranges::replace(spelled, ' ', '-');
    for (const auto& [word, split] : {std::pair<std::string, std::string>("train", "train"),
                                      {"training", "train"},
                                      {"validation", "validation"},
                                      {"valid", "valid"},
                                      {"val", "val"},
                                      {"dev", "dev"},
                                      {"test", "test"},
                                      {"testing", "test"},
                                      {"eval", "test"},
                                      {"evaluation", "test"}}) {
        if (const size_t found = spelled.find('-' + word + '-'); found != std::string::npos) {
            const size_t end = found + 1 + word.size();
            return standardSplitName(split + spelled.substr(end, spelled.size() - end - 1));
        }
    }
    return {};
}

std::vector<Listing> splitFoldersOf(const fs::path& folder) {
    const FolderNames names = namesIn(folder);
    std::vector<Listing> splits;
    for (const std::string& name : names.subfolders) {
        if (std::string split = splitInName(name); !split.empty()) {
            splits.push_back({folder / name, std::move(split)});
        }
    }
    const bool isSplit = std::ranges::count(splits, "train", &Listing::split) > 0 ||
                         (!splits.empty() && splits.size() == names.subfolders.size() &&
                          std::ranges::none_of(names.files, isAudioName));
    return isSplit ? splits : std::vector<Listing>{{folder}};
}

}  // namespace wavtune::data
