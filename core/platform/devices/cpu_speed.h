#pragma once

namespace wavtune::platform {

/// The fp32 operations a second that all of this process's cores can do in fused multiply-adds. The first
/// call measures it, in about 40 ms.
double cpuPeakFlops();

/// Whether the CPU multiplies bf16 matrices in hardware.
bool cpuHasBf16();

}  // namespace wavtune::platform
