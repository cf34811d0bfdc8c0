#pragma once

#include "core/speech/onnx/onnx_writer.h"

namespace wavtune::speech {

/// Writes the model of a folder, which has all its weights, as ONNX. Throws InputError without the ONNX
/// library.
void writeOnnx(const fs::path& modelFolder, const std::string& language, OnnxFile file);

class Vocabulary;
/// sherpa-onnx's `tokens.txt`.
std::string sherpaTokensOf(const Vocabulary& vocabulary);

}  // namespace wavtune::speech
