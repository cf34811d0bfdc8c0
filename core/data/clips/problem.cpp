#include "core/data/clips/problem.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace wavtune::data {
namespace {

struct ProblemKindNames {
    std::string_view key;
    const char* title;
};

/// In the order of ProblemKind.
constexpr std::array<ProblemKindNames, static_cast<size_t>(ProblemKind::SpeechRate) + 1> kProblemKindNames = {
    {
        {"bad_row", "Malformed row"},
        {"missing_audio", "Missing audio"},
        {"bad_audio", "Unreadable audio"},
        {"silence", "Silence"},
        {"no_text", "No transcript or label"},
        {"text_too_long", "Text that cannot fit its audio"},
        {"duration", "Too long or too short"},
        {"unchecked", "Unchecked text from a model"},
        {"duplicate_audio", "Duplicated audio"},
        {"shared_clip", "Clip in training and evaluation"},
        {"shared_speaker", "Speaker in training and evaluation"},
        {"unseen_characters", "Characters only in evaluation"},
        {"unseen_class", "Class only in evaluation"},
        {"digits", "Digits in the text"},
        {"clipping", "Clipping"},
        {"speech_rate", "Unlikely amount of text"},
    }};

}  // namespace

const char* titleOf(ProblemKind kind) {
    return kProblemKindNames.at(static_cast<size_t>(kind)).title;
}

void to_json(Json& json, ProblemKind kind) {
    json = kProblemKindNames.at(static_cast<size_t>(kind)).key;
}

void from_json(const Json& json, ProblemKind& kind) {
    const auto* found = std::ranges::find(kProblemKindNames, json.get<std::string>(), &ProblemKindNames::key);
    kind = found == kProblemKindNames.end() ? ProblemKind::BadRow
                                            : static_cast<ProblemKind>(found - kProblemKindNames.begin());
}

std::string describeProblem(const Problem& problem) {
    return problem.row > 0 ? fmt::format("{}:{}: {}", problem.file, problem.row, problem.reason)
                           : fmt::format("{}: {}", problem.file, problem.reason);
}

}  // namespace wavtune::data
