#include "core/eval/analysis/breakdown.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/eval/analysis/evaluation.h"

namespace wavtune::eval {
namespace {

constexpr size_t kNumberRanges = 5;
/// A numeric column with no more values than this, such as a rating, is taken for categories.
constexpr size_t kMaxNumericCategories = 10;

using ClipsByValue = std::map<std::string, std::vector<int>>;
using NumberedClips = std::vector<std::pair<double, int>>;

/// Accumulates a slice's edit counts, clip by clip.
struct SliceTally {
    std::vector<speech::EditCounts> words;
    std::vector<speech::EditCounts> characters;
    std::vector<Spot> spots;

    Slice finish(std::string name) {
        Slice slice{std::move(name),     std::ssize(words),        {},
                    estimateRate(words), estimateRate(characters), std::move(spots)};
        for (const speech::EditCounts& clip : words) {
            slice.words += clip;
        }
        return slice;
    }
};

Slice sliceOfClips(const ClipSet& set, std::string name, std::vector<int> clips) {
    std::ranges::sort(clips);  // The bootstrap draws by index, and all views must agree on the interval.
    SliceTally tally;
    for (const int clip : clips) {
        tally.words.push_back(set.clips[clip].wordEdits);
        if (set.target == config::Target::Transcript) {
            tally.characters.push_back(set.clips[clip].characterEdits);
        }
        tally.spots.push_back({clip});
    }
    std::ranges::stable_sort(tally.spots, std::greater(), [&set](const Spot& spot) {
        return std::pair(set.clips[spot.clip].wordEdits.rate(), set.clips[spot.clip].characterEdits.rate());
    });
    return tally.finish(std::move(name));
}

/// Bins the clips into quantiles. Equal numbers stay together, so there may be fewer than kNumberRanges.
std::vector<Slice> slicesOfRanges(const ClipSet& set, NumberedClips numbered, std::string_view unit) {
    std::ranges::sort(numbered);
    std::vector<Slice> slices;
    for (size_t part = 1, first = 0; first < numbered.size(); ++part) {
        const size_t goal = std::max(first + 1, numbered.size() * part / kNumberRanges);
        const double low = numbered[first].first;
        const double high = numbered[goal - 1].first;
        std::vector<int> clips;
        for (; first < numbered.size() && numbered[first].first <= high; ++first) {
            clips.push_back(numbered[first].second);
        }
        const std::string range =
            low == high ? fmt::format("{:g}", low) : fmt::format("{:g} to {:g}", low, high);
        slices.push_back(sliceOfClips(set, range + std::string(unit), std::move(clips)));
    }
    return slices;
}

/// Empty unless every value but the empty one is a number.
NumberedClips asNumbers(const ClipsByValue& groups) {
    NumberedClips numbered;
    for (const auto& [text, clips] : groups) {
        if (text.empty()) {
            continue;
        }
        const double number = parseNumber<double>(text).value_or(NAN);
        if (std::isnan(number)) {
            return {};
        }
        for (const int clip : clips) {
            numbered.emplace_back(number, clip);
        }
    }
    return numbered;
}

Breakdown breakDownByValue(const ClipSet& set, Breakdown::Kind kind, std::string name,
                           const std::vector<std::string_view>& values) {
    ClipsByValue groups;
    for (int clip = 0; clip < std::ssize(values); ++clip) {
        groups[std::string(trimmed(values[clip]))].push_back(clip);
    }
    Breakdown breakdown{kind, std::move(name)};
    const bool hasMany = kind == Breakdown::Kind::Column && groups.size() > kMaxNumericCategories;
    // A column such as speaker_id holds names, even if they are written in digits.
    const bool holdsNames = lowerCased(breakdown.name) == "id" || lowerCased(breakdown.name).ends_with("_id");
    if (NumberedClips numbered = hasMany && !holdsNames ? asNumbers(groups) : NumberedClips();
        !numbered.empty()) {
        breakdown.slices = slicesOfRanges(set, std::move(numbered), "");
        if (groups.contains("")) {
            breakdown.slices.push_back(sliceOfClips(set, "", groups[""]));
        }
        return breakdown;
    }
    breakdown.isScattered = hasMany && 2 * groups.size() > values.size();
    for (auto& [value, clips] : groups) {
        breakdown.slices.push_back(sliceOfClips(set, value, std::move(clips)));
    }
    std::ranges::stable_sort(breakdown.slices, std::greater(),
                             [](const Slice& each) { return each.wer.value; });
    return breakdown;
}

struct SideTally {
    speech::EditCounts edits;
    std::vector<Spot> wrong;
};

/// `sides` has one entry per reference word: 0 if it was seen in training, else 1.
std::array<SideTally, 2> tallyBySide(const std::vector<AlignedStep>& steps,
                                     const std::vector<size_t>& sides) {
    std::array<SideTally, 2> tallies;
    size_t side = sides.front();
    for (const AlignedStep& step : steps) {
        const auto count = [&step](Edit edit) -> int64_t { return step.edit == edit ? 1 : 0; };
        side = step.edit == Edit::Insertion ? side : sides.at(step.spot.referenceWord);
        tallies[side].edits += {count(Edit::Substitution), count(Edit::Deletion), count(Edit::Insertion),
                                1 - count(Edit::Insertion)};
        if (step.edit != Edit::Match) {
            tallies[side].wrong.push_back(step.spot);
        }
    }
    return tallies;
}

}  // namespace

Slice sliceOfAll(const ClipSet& set) {
    std::vector<int> clips(set.clips.size());
    std::iota(clips.begin(), clips.end(), 0);
    return sliceOfClips(set, "all", std::move(clips));
}

std::vector<Breakdown> breakDownByClip(const ClipSet& set) {
    using enum Breakdown::Kind;
    std::vector<std::string_view> labels;
    std::vector<std::string_view> speakers;
    NumberedClips durations;
    std::map<std::string, std::vector<std::string_view>> columns;
    for (int index = 0; index < std::ssize(set.clips); ++index) {
        const ScoredClip& clip = set.clips[index];
        labels.emplace_back(clip.label);
        speakers.emplace_back(clip.speaker);
        durations.emplace_back(std::isfinite(clip.duration) ? std::round(10 * clip.duration) / 10 : 0, index);
        for (const auto& [name, value] : clip.columns) {
            columns.try_emplace(name, set.clips.size()).first->second[index] = value;
        }
    }
    std::vector<Breakdown> breakdowns;
    if (set.target == config::Target::Label) {
        breakdowns.push_back(breakDownByValue(set, Label, "label", labels));
    }
    if (!set.speakers.empty()) {
        breakdowns.push_back(breakDownByValue(set, Speaker, "speaker", speakers));
    }
    breakdowns.push_back({Duration, "duration", slicesOfRanges(set, std::move(durations), " s")});
    for (const auto& [name, values] : columns) {
        if (std::ranges::adjacent_find(values, std::not_equal_to()) != values.end()) {
            breakdowns.push_back(breakDownByValue(set, Column, name, values));
        }
    }
    std::erase_if(breakdowns, [](const Breakdown& each) { return each.slices.size() < 2; });
    return breakdowns;
}

Breakdown breakDownByFamiliarity(const ClipSet& set, const TrainingWords& seen) {
    std::array<SliceTally, 2> tallies;
    std::vector<int> unaligned;
    for (int clip = 0; clip < std::ssize(set.clips); ++clip) {
        std::vector<size_t> sides;
        for (const std::string& word : speech::splitIntoWords(set.clips[clip].text)) {
            sides.push_back(seen.contains(searchForm(word)) ? 0 : 1);
        }
        if (sides.empty() || !canBeAligned(set.clips[clip])) {
            unaligned.push_back(clip);
            continue;
        }
        const auto words = tallyBySide(wordStepsOf(set, clip), sides);
        const auto characters = tallyBySide(characterStepsOf(set, clip), sides);
        for (size_t side = 0; side < tallies.size(); ++side) {
            if (words[side].edits.referenceLength > 0) {
                tallies[side].words.push_back(words[side].edits);
                tallies[side].characters.push_back(characters[side].edits);
                std::ranges::copy(words[side].wrong, std::back_inserter(tallies[side].spots));
            }
        }
    }
    Breakdown breakdown{Breakdown::Kind::Familiarity,
                        "words",
                        {tallies[0].finish("seen in training"), tallies[1].finish("not seen in training")}};
    if (!unaligned.empty()) {
        breakdown.slices.push_back(sliceOfClips(set, "not aligned", std::move(unaligned)));
    }
    return breakdown;
}

}  // namespace wavtune::eval
