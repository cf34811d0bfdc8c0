#include "core/launch/results/held_out_clips.h"

#include <fmt/ranges.h>

#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/clips/holdout.h"
#include "core/launch/results/trained_clips.h"

namespace wavtune::launch {

std::vector<std::string> heldOutKeysIn(const config::Options& options) {
    const std::string text = options.text("held_out_clips");
    const std::vector<std::string_view> words = splitAtWhiteSpace(text);
    if (words.empty() || parseNumber<double>(words.front()) != options.number("eval_holdout")) {
        return {};
    }
    return {words.begin() + 1, words.end()};
}

Json heldOutOptionOf(const std::vector<data::Clip>& clips, const config::Options& options) {
    constexpr size_t kMostNamedClips = 5000;
    if (clips.size() > kMostNamedClips) {
        return nullptr;
    }
    return fmt::format("{} {}", options.number("eval_holdout"), fmt::join(data::contentKeysOf(clips), " "));
}

void inheritHeldOutClips(const fs::path& runFolder, config::Options& options) {
    const train::RunFolder run(runFolder);
    std::error_code hidden;
    if (options.number("eval_holdout") == 0 || options.has("held_out_clips") ||
        !fs::exists(run.config(), hidden) || !fs::exists(run.events(), hidden)) {
        return;
    }
    const Json saved = readJsonObject(run.config());
    if (const Json own = saved.value("held_out_clips", Json()); own.is_string()) {
        const std::string text = own;
        options.set("held_out_clips", fmt::format("{}{}", options.number("eval_holdout"),
                                                  text.substr(std::min(text.size(), text.find(' ')))));
    } else if (saved.value("eval_holdout", Json()) > 0 && saved.value("eval_file", Json()).is_null() &&
               fs::exists(run.predictions())) {
        // Release 0.1.0 did not name them.
        options.set("held_out_clips",
                    heldOutOptionOf(clipsOf(train::readPredictions(run.predictions())), options));
    }
}

}  // namespace wavtune::launch
