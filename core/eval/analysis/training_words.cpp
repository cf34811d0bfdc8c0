#include "core/eval/analysis/training_words.h"

#include <set>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/config/places.h"
#include "core/eval/analysis/evaluation.h"
#include "core/eval/review/clip_set.h"
#include "core/train/run/run_folder.h"

namespace wavtune::eval {
namespace {

TrainingWords readTrainingWordsFile(const fs::path& file) {
    const Json content = readJsonObject(file);
    requireKnownFormat(content, file);
    const Json listed = content.value("words", Json());
    if (!listed.is_array() || !std::ranges::all_of(listed, &Json::is_string)) {
        throw InputError("{} has no list of words; remove it", file.string());
    }
    TrainingWords words;
    for (const Json& word : listed) {
        words.insert(searchForm(word.get<std::string>()));
    }
    return words;
}

}  // namespace

void recordTrainingWords(const fs::path& runFolder, const std::vector<data::Clip>& train) {
    std::unordered_set<std::string> words;
    for (const data::Clip& clip : train) {
        for (std::string& word : speech::splitIntoWords(clip.text)) {
            words.insert(std::move(word));
        }
    }
    if (words.empty()) {
        fs::remove(runFolder / kTrainingWordsFile);
        return;
    }
    writeFileAtomically(
        runFolder / kTrainingWordsFile,
        toLine({{"format_version", kRunFormatVersion}, {"words", std::set(words.begin(), words.end())}}) +
            '\n');
}

std::optional<TrainingWords> readTrainingWords(const fs::path& runFolder) {
    std::vector<fs::path> places = {runFolder};
    if (const auto name = config::modelEvaluatedBy(EvaluationFiles{runFolder}.options())) {
        const fs::path model = (runFolder / *name / "").parent_path();
        places.insert(places.end(), {model, model.parent_path()});  // for best/ and checkpoints
    }
    for (const fs::path& place : places) {
        if (std::error_code hidden; fs::exists(place / kTrainingWordsFile, hidden)) {
            return readTrainingWordsFile(place / kTrainingWordsFile);
        }
    }
    return std::nullopt;
}

}  // namespace wavtune::eval
