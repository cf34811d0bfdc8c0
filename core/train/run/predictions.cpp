#include "core/train/run/predictions.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/moved_files.h"
#include "core/base/parallel.h"
#include "core/base/record_reader.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune::train {
namespace {

/// nlohmann-json takes a little more than simdjson, such as a byte order mark, and says what is wrong.
Prediction readPredictionOrExplain(std::string_view line, const std::string& origin) {
    try {
        auto prediction = parseJson(line, origin).get<Prediction>();
        if (prediction.audio.empty()) {
            throw InputError("{} is not a prediction: it has no audio_filepath", origin);
        }
        return prediction;
    } catch (const Json::exception& error) {
        throw InputError("{} is not a prediction: {}", origin, error.what());
    }
}

}  // namespace

speech::ClassScores countClasses(const std::vector<Prediction>& predictions) {
    speech::ClassScores classes;
    for (const Prediction& prediction : predictions) {
        if (targetOf(prediction) == config::Target::Label && !prediction.label.empty()) {
            classes.add(prediction.label, prediction.predictedLabel);
        }
    }
    return classes;
}

EvalEvent scorePredictions(const std::vector<Prediction>& predictions) {
    speech::EditCounts words;
    speech::EditCounts characters;
    speech::EditCounts greedyWords;
    speech::EditCounts greedyCharacters;
    bool hasGreedyTexts = false;
    double lossSum = 0;
    double lossCount = 0;
    for (const Prediction& prediction : predictions) {
        words += speech::countWordEdits(prediction.text, prediction.predictedText);
        characters += speech::countCharacterEdits(prediction.text, prediction.predictedText);
        if (prediction.greedyText) {
            hasGreedyTexts = true;
            greedyWords += speech::countWordEdits(prediction.text, *prediction.greedyText);
            greedyCharacters += speech::countCharacterEdits(prediction.text, *prediction.greedyText);
        }
        lossSum += prediction.loss.value_or(0);
        lossCount += prediction.loss ? 1 : 0;
    }
    const int64_t trained = std::ranges::count_if(predictions, &Prediction::isTrainedOn);
    const auto trainedSamples = trained > 0 ? std::optional(trained) : std::nullopt;
    if (targetOf(predictions) == config::Target::Label) {
        const speech::ClassScores classes = countClasses(predictions);
        return {.loss = lossSum / lossCount,
                .wer = NAN,
                .cer = NAN,
                .samples = std::ssize(predictions),
                .accuracy = classes.accuracy(),
                .f1 = classes.macroF1(),
                .trainedSamples = trainedSamples};
    }
    return {.loss = lossSum / lossCount,
            .wer = words.rate(),
            .cer = characters.rate(),
            .samples = std::ssize(predictions),
            .greedyWer = hasGreedyTexts ? std::optional(greedyWords.rate()) : std::nullopt,
            .greedyCer = hasGreedyTexts ? std::optional(greedyCharacters.rate()) : std::nullopt,
            .trainedSamples = trainedSamples};
}

void writePredictions(const fs::path& file, const std::vector<Prediction>& predictions) {
    writeJsonLines(file, predictions);
}

std::vector<Prediction> readPredictions(const fs::path& file) {
    const std::string text = readFile(file, 4096 * kMiB);
    std::vector<std::pair<int64_t, std::string_view>> lines;
    int64_t row = 0;
    for (size_t start = 0; start < text.size();) {
        const std::string_view line = std::string_view(text).substr(start, text.find('\n', start) - start);
        start += line.size() + 1;
        ++row;
        if (line.find_first_not_of(" \t\r") != std::string_view::npos) {
            lines.emplace_back(row, line);
        }
    }
    std::vector<Prediction> predictions(lines.size());
    const MovedFiles moved;
    forEachIndex(lines.size(), [&](size_t index) {
        const auto [number, line] = lines[index];
        thread_local simdjson::dom::parser parser;
        simdjson::dom::element value;
        if (parser.parse(line.data(), line.size()).get(value) != simdjson::SUCCESS ||
            !readQuickly(value, predictions[index]) || predictions[index].audio.empty()) {
            predictions[index] = readPredictionOrExplain(line, fmt::format("{}:{}", file.string(), number));
        }
        predictions[index].audio = moved.current(predictions[index].audio);
    });
    return predictions;
}

}  // namespace wavtune::train
