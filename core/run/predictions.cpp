#include "core/run/predictions.h"

#include <sstream>

#include "core/base/error.h"
#include "core/base/json.h"

namespace wavtune {

void writePredictions(const fs::path& file, const std::vector<Prediction>& predictions) {
    std::string lines;
    for (const Prediction& prediction : predictions) {
        lines += toLine(prediction) + '\n';
    }
    writeFileAtomically(file, lines);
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
