#include "core/eval/report/anonymous_clips.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/config/options.h"

namespace wavtune {
namespace {

bool isColumnOfPeople(const std::string& name) {
    const std::string lower = lowerCasedAscii(name);
    const auto has = [&lower](const char* word) { return lower.find(word) != std::string::npos; };
    return lower == "id" || lower.ends_with("_id") || lower.ends_with(" id") ||
           std::ranges::any_of(
               std::array{"speaker", "spk", "name", "client", "participant", "user", "author", "mail"}, has);
}

bool isIdentifyingCell(const ColumnValue& cell, const Prediction& clip) {
    // A shorter name would match many values by chance.
    constexpr size_t kMinNameBytes = 3;
    return isColumnOfPeople(cell.name) || cell.value.starts_with('/') || cell.value.starts_with("~/") ||
           cell.value.find(":\\") != std::string::npos ||
           (clip.speaker.size() >= kMinNameBytes && cell.value.find(clip.speaker) != std::string::npos);
}

}  // namespace

void anonymise(ClipSet& set) {
    std::set<std::string> privateColumns;
    for (const ScoredClip& clip : set.clips) {
        for (const ColumnValue& cell : clip.columns) {
            if (isIdentifyingCell(cell, clip)) {
                privateColumns.insert(cell.name);
            }
        }
    }
    const bool classesAreSpeakers =
        set.target == Target::Label &&
        std::ranges::all_of(set.clips, [](const ScoredClip& clip) { return clip.label == clip.speaker; });
    std::map<std::string, size_t> numbers;
    const auto rename = [&numbers](std::string& speaker) {
        if (!speaker.empty()) {
            speaker =
                fmt::format("speaker {}", numbers.try_emplace(speaker, numbers.size() + 1).first->second);
        }
    };
    for (ScoredClip& clip : set.clips) {
        rename(clip.speaker);
        std::erase_if(clip.columns,
                      [&](const ColumnValue& cell) { return privateColumns.contains(cell.name); });
        if (classesAreSpeakers) {
            for (std::string* label : {&clip.label, &clip.predictedLabel, &clip.text, &clip.predictedText}) {
                rename(*label);
            }
            std::ranges::for_each(clip.topLabels, rename, &LabelProbability::label);
        }
    }
    std::ranges::for_each(set.speakers, rename);
    std::ranges::sort(set.speakers);
}

}  // namespace wavtune
