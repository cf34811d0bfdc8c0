#pragma once

namespace wavtune::simulated {

/// Has ATen's operators that compute run on the CPU, in the device's memory.
void registerOperators();

}  // namespace wavtune::simulated
