#pragma once

#include "core/platform/devices/gpu_survey.h"
#include "core/platform/libtorch/fetch.h"

namespace wavtune {

/// What to ask a person before anything is downloaded.
struct LibTorchOffer {
    /// NVIDIA's libraries are among the wheels only if a GPU of `survey` can use them, unless `forGpus` says
    /// otherwise.
    explicit LibTorchOffer(const GpuSurvey& survey, std::optional<bool> forGpus = {});

    /// "Download PyTorch's libraries for the CPU (578 MiB) into FOLDER?"
    std::string question() const;
    /// Fetches the wheels, which then take the place of any PyTorch that was chosen.
    void accept(Reporter& reporter) const;

    bool isForGpus = false;
    std::string caveat;  ///< why the GPUs that there are cannot be used; else empty
    std::vector<Wheel> wheels;
};

}  // namespace wavtune
