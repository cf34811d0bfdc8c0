#pragma once

#include "core/speech/weights/tensor_file.h"

namespace wavtune {

// Each parses one format's index, and adds the tensors that it lists to `file`.

void indexSafetensors(TensorFile& file);

/// What torch.save has written since PyTorch 1.6.
void indexTorchZip(TensorFile& file);

/// What it wrote before.
void indexTorchLegacy(TensorFile& file);

}  // namespace wavtune
