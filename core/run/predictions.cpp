#include "core/run/predictions.h"

#include <sstream>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/scoring/error_rate.h"

namespace wavtune {

EvalEvent scorePredictions(const std::vector<Prediction>& predictions) {
    EditCounts words;
    EditCounts characters;
    double lossSum = 0;
    double lossCount = 0;
    for (const Prediction& prediction : predictions) {
        words += countWordEdits(prediction.text, prediction.predictedText);
        characters += countCharacterEdits(prediction.text, prediction.predictedText);
        lossSum += prediction.loss.value_or(0);
        lossCount += prediction.loss ? 1 : 0;
    }
    return {.loss = lossSum / lossCount,
            .wer = words.rate(),
            .cer = characters.rate(),
            .samples = std::ssize(predictions)};
}

void writePredictions(const fs::path& file, const std::vector<Prediction>& predictions) {
    writeJsonLines(file, predictions);
}

std::vector<Prediction> readPredictions(const fs::path& file) {
    std::istringstream lines(readFile(file, 4096 * kMiB));
    std::vector<Prediction> predictions;
    int64_t row = 0;
    for (std::string line; std::getline(lines, line);) {
        const std::string origin = fmt::format("{}:{}", file.string(), ++row);
        if (line.find_first_not_of(" \t\r") == std::string::npos) {
            continue;
        }
        try {
            predictions.push_back(parseJson(line, origin).get<Prediction>());
        } catch (const Json::exception& error) {
            throw InputError("{} is not a prediction: {}", origin, error.what());
        }
    }
    return predictions;
}

}  // namespace wavtune
