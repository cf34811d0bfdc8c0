#pragma once

#include <cstdlib>
#include <sstream>
#include <string>

#include <c10/util/Exception.h>

namespace wavtune::simulated {

/// SIMULATED_FAULT="KIND GPU N" has something go wrong on that GPU:
///   forward_memory, backward_memory  the Nth attention call in that direction runs out of memory
///   forward_assert                   the Nth forward one faults the context
///   backward_overflow                the Nth backward one gives infinite gradients
///   backward_masks                   each backward one of packed clips draws other dropout masks
///   kernel_address                   the Nth launch of our own kernels faults the context
///   kernel_syntax                    the CTC kernels do not compile
///   kernel_barrier                   the kernels lack the barrier within a sum over the block
///   kernel_stray                     the kernels read one pack past the end of each row
struct Fault {
    std::string kind;
    int64_t countdown = 0;
    const char* contextError = nullptr;  ///< once it is set, the context stays unusable

    static Fault ofGpu(int index) {
        Fault fault;
        int gpu = -1;
        const char* text = std::getenv("SIMULATED_FAULT");
        std::istringstream(text != nullptr ? text : "") >> fault.kind >> gpu >> fault.countdown;
        return gpu == index ? fault : Fault();
    }

    bool strikes(std::string_view asked) { return kind == asked && --countdown == 0; }

    void breakContextIf(std::string_view asked, const char* error) {
        contextError = strikes(asked) ? error : contextError;
        requireContext();
    }

    void requireContext() const { TORCH_CHECK(contextError == nullptr, "CUDA error: ", contextError); }
};

/// Of this process's GPU.
inline Fault injectedFault;

}  // namespace wavtune::simulated
