#pragma once

#include <string>

namespace wavtune {

struct Compiled {
    std::string cubin;
    std::string log;  ///< with each kernel's registers and spills
};

/// Loads the NVRTC of PyTorch's wheels, and gives its version.
std::string loadNvrtc();

}  // namespace wavtune

/// For sm_`architecture`. It needs no GPU, driver or toolkit, and throws c10::Error with the compiler's log.
/// Its name is plain, so that the tests can look it up.
extern "C" void wavtuneCompileCuda(const std::string& source, int architecture, wavtune::Compiled& result);
