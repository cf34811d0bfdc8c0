#pragma once

#include "core/commands/draft/chosen_path.h"
#include "core/commands/draft/data_on_disk.h"
#include "core/commands/draft/data_preview.h"
#include "core/commands/ssh/host.h"
#include "core/train/memory/hardware.h"

// What setting up a run asks of a host.
namespace wavtune::commands {

struct Machine {
    platform::GpuSurvey gpus;  ///< the visible ones
    train::HostResources resources;
    bool hasSlurm = false;

    static void fields(auto& self, auto visit) {
        visit("gpus", self.gpus);
        visit("resources", self.resources);
        visit("has_slurm", self.hasSlurm);
    }
};

Machine surveyMachine();
inline constexpr HostCall kSurveyMachine{"survey_machine", surveyMachine};

inline constexpr HostCall kKindOfPath{"kind_of_path", kindOfPath};
inline constexpr HostCall kOptionsToTrainOn{"options_to_train_on", optionsToTrainOn};

/// The model's path is text, since it may be a hub name, so it may still start with `~`.
launch::ModelFacts inspectModelAt(data::ModelSource source);
inline constexpr HostCall kInspectModel{"inspect_model", inspectModelAt};
inline constexpr HostCall kFetchModel{"fetch_model", data::fetchModel};

/// The host keeps the clips for the next calls, and reads the same sources again only if it `reloads`.
DataOnDisk readDraftData(const config::Options& options, bool reloads, Reporter& reporter);
inline constexpr HostCall kReadDraftData{"read_draft_data", readDraftData};

/// Of a very large corpus it lists only the first rows, and says so.
DataPreview previewDraftData(const config::Options& options, const launch::ModelFacts& model,
                             Reporter& reporter);
inline constexpr HostCall kPreviewDraftData{"preview_draft_data", previewDraftData};

}  // namespace wavtune::commands
