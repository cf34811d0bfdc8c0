#include "core/data/annotation/unchecked_lines.h"

#include <fmt/format.h>

#include "core/base/format.h"
#include "core/base/random.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/speech/text/marks.h"

namespace wavtune::data {
namespace {

constexpr std::string_view kMarkPrefix = "wavtune-unchecked:";
constexpr size_t kMarkDigits = 12;

}  // namespace

std::string uncheckedMarkOf(std::string_view line) {
    // Saving a file changes its spaces and its composition, and subtitles lose what looks like markup.
    const std::string text =
        onOneLine(speech::withoutTags(composed(printable(line)), [](const speech::Bracketed& each) {
            return each.token.starts_with('<');
        }));
    return fmt::format("{}{:012x}", kMarkPrefix,
                       RandomKey().named(text.c_str()).bits() >> (64 - 4 * kMarkDigits));
}

void UncheckedLines::addMarksIn(std::string_view text) {
    for (size_t at = text.find(kMarkPrefix); at != std::string_view::npos;
         at = text.find(kMarkPrefix, at + 1)) {
        marks_.emplace(text.substr(at, kMarkPrefix.size() + kMarkDigits));
    }
}

void UncheckedLines::addMarksBeside(const fs::path& transcript) {
    if (SilentReporter silent; fs::exists(marksFileOf(transcript))) {
        addMarksIn(readTextFile(marksFileOf(transcript), silent));
    }
}

}  // namespace wavtune::data
