#pragma once

#include <cstdint>
#include <string>

#include "core/base/error.h"
#include "core/base/json.h"

namespace wavtune::data {

enum class ProblemKind {
    // The row cannot be used.
    BadRow,
    MissingAudio,
    BadAudio,
    Silence,
    NoText,
    TextTooLong,
    Duration,
    Unchecked,
    // The row can be used, but deserves a look.
    DuplicateAudio,
    SharedClip,
    SharedSpeaker,
    UnseenCharacters,
    UnseenClass,
    Digits,
    Clipping,
    SpeechRate,
};

/// Returns a heading, such as "Missing audio".
const char* titleOf(ProblemKind kind);

/// A kind is stored as a key, such as "missing_audio".
void to_json(Json& json, ProblemKind kind);
void from_json(const Json& json, ProblemKind& kind);

/// What is wrong with a row.
struct Problem {
    std::string file;
    int64_t row = 0;
    std::string reason;
    ProblemKind kind = ProblemKind::BadRow;

    static void fields(auto& self, auto visit) {
        visit("file", self.file);
        visit("row", self.row);
        visit("reason", self.reason);
        visit("kind", self.kind);
    }
};

/// An InputError that becomes a Problem of its kind.
class RowError : public InputError {
public:
    RowError(ProblemKind kind, const std::string& reason) : InputError("{}", reason), kind_(kind) {}
    ProblemKind kind() const { return kind_; }

private:
    ProblemKind kind_;
};

/// "train.csv:12: the reason"
std::string describeProblem(const Problem& problem);

}  // namespace wavtune::data
