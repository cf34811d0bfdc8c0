#pragma once

#include <c10/util/Logging.h>

namespace wavtune {

/// LibTorch reads TORCH_CPP_LOG_LEVEL only here, which Python's `import torch` would otherwise do.
using c10::initLogging;

}  // namespace wavtune
