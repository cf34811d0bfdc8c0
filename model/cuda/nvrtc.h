#pragma once

#include <string>

namespace wavtune {

struct Compiled {
    std::string cubin;
    std::string log;  ///< with each kernel's registers and spills
};

/// The version of the NVRTC in PyTorch's wheels, and the options that it is given.
std::string describeNvrtc();

}  // namespace wavtune

/// For sm_`architecture`. It needs no GPU, driver or toolkit, and throws c10::Error with the compiler's log.
/// Its name is plain, so that the tests can look it up.
extern "C" void wavtuneCompileCuda(const std::string& source, int architecture, wavtune::Compiled& result);
