#include "core/data/layouts/folders.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/data/clips/audio_paths.h"

namespace wavtune {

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

}  // namespace wavtune
