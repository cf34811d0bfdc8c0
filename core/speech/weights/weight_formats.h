#pragma once

#include "core/speech/weights/tensor_file.h"

namespace wavtune {

// Each parses one format's index, and adds the tensors that it lists to `file`.

void indexSafetensors(TensorFile& file);

/// torch.save has written this format since PyTorch 1.6.
void indexTorchZip(TensorFile& file);

/// torch.save wrote this format before PyTorch 1.6.
void indexTorchLegacy(TensorFile& file);

}  // namespace wavtune
