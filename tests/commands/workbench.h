#pragma once

#include "tests/support/devices.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"
#include "tests/support/wavtune_process.h"

namespace wavtune::test {

/// A tiny model and twenty clips in a scratch folder.
struct Workbench : Scratch {
    explicit Workbench(ModelStyle style = ModelStyle::GroupNorm) { writeTinyModel(model, tinyConfig(style)); }

    /// Options for a short run into the folder `name`.
    Json run(const std::string& name, const Json& changes = Json::object()) const {
        return with({{"model_name_or_path", model},
                     {"train_file", corpus},
                     {"output_dir", path() / name},
                     {"devices", "cpu"},
                     {"max_steps", 10},
                     {"per_device_train_batch_size", 6},
                     {"learning_rate", 1e-3}},
                    changes);
    }

    Tensors weightsOf(const fs::path& name) const { return readTensors(path() / name / "model.safetensors"); }

    fs::path model = path() / "model";
    fs::path corpus = writeTinyCorpus(path() / "corpus", 20);
};

/// What a command prints with `--json`; throws its messages if it fails.
inline Json jsonOf(Arguments arguments) {
    arguments.emplace_back("--json");
    const Outcome outcome = runWavtune(arguments);
    if (outcome.status != 0) {
        throw std::runtime_error(outcome.err);
    }
    return Json::parse(outcome.out);
}

}  // namespace wavtune::test
