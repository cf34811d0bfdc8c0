#pragma once

#include "core/commands/terminal/run_supervisor.h"

namespace wavtune::commands {

/// The options that choose an export's files.
inline constexpr std::array kExportChoices = {"weights", "onnx", "with_language_model"};

/// What an export says of itself in `export.json`. Only the files that it lists are ever published.
struct ExportManifest {
    /// Empty if the folder is no export.
    static std::optional<ExportManifest> of(const fs::path& folder);

    std::string weightsHash;  ///< of the model that it was made from
    Json request;             ///< those options, and the hashes of its language model
    std::vector<std::string> files;
    Json scores;  ///< by the file that holds the network, under HF's keys

    static void fields(auto& self, auto visit) {
        visit("source_sha256", self.weightsHash);
        visit("options", self.request);
        visit("files", self.files);
        visit("scores", self.scores);
    }
};

/// Throws InputError unless the folder is new or empty, and can be written.
void requireRoomForExport(const fs::path& output);

/// An empty folder that is there already is filled, not replaced: it has its own permissions, and a shell may
/// be in it.
void moveIntoPlace(const fs::path& staged, const fs::path& target);

/// Writes a model of a run into the new folder `output`, and scores it. If that very export is there
/// already, it stays as it is. Throws InputError if anything else is.
ExportManifest exportModel(const fs::path& model, const fs::path& output, const config::Options& asked,
                           RunSupervisor& supervisor);

}  // namespace wavtune::commands
