#include "core/speech/onnx/onnx_files.h"

#include <numeric>

#include "core/base/unicode.h"
#include "core/speech/audio/modules.h"
#include "core/speech/model_files.h"
#include "core/speech/network/graph_builder.h"

namespace wavtune::speech {

void writeOnnx(const fs::path& modelFolder, const std::string& language, OnnxFile file) {
    static auto* writer = openModule<OnnxWriter>("libwavtune_onnx.so", "wavtuneOnnxWriter");
    if (writer == nullptr) {
        throw InputError("this wavtune lacks the ONNX library; install it again, or leave out --onnx");
    }
    const ModelDescription description = describeModel(modelFolder);
    const ModelConfig config(description.config, modelFolder / "config.json");
    std::vector<int64_t> allRows(config.classes);
    std::iota(allRows.begin(), allRows.end(), 0);
    const InitialWeights weights(openWeightsFor(modelFolder, language), modelFolder, config, allRows,
                                 RandomKey());
    if (config.takesSamples() && description.normalisesAudio) {
        file.varianceEpsilon = description.varianceEpsilon;
    }
    writer->write(graph::describeNetwork(config, weights), file);
}

std::string sherpaTokensOf(const Vocabulary& vocabulary) {
    constexpr const char* kSpace = "\u2581";
    std::string lines;
    for (int64_t id = 0; id < vocabulary.size(); ++id) {
        const std::string& token = vocabulary.token(id);
        const std::string written = id == vocabulary.blank() ? "<blk>"
                                    : token == vocabulary.special().delimiter || trimmed(token).empty()
                                        ? kSpace
                                    : vocabulary.hasPhonemes()   ? kSpace + token
                                    : vocabulary.lowerCaseText() ? lowerCased(token)
                                                                 : token;
        lines += fmt::format("{} {}\n", written, id);
    }
    return lines;
}

}  // namespace wavtune::speech
