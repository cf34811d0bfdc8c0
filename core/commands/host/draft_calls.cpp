#include "core/commands/host/draft_calls.h"

#include "core/platform/devices/cpu_speed.h"
#include "core/platform/devices/device_choice.h"
#include "core/platform/devices/nvml.h"
#include "core/platform/slurm/slurm.h"

namespace wavtune::commands {

Machine surveyMachine() {
    static const platform::Nvml nvml;
    Machine machine{platform::keepVisibleGpus(nvml.survey()), train::HostResources::here(),
                    platform::hasSlurm()};
    machine.resources.cpuFlops = platform::cpuPeakFlops();
    return machine;
}

launch::ModelFacts inspectModelAt(data::ModelSource source) {
    source.nameOrPath = expandHome(source.nameOrPath);
    return launch::inspectModel(source);
}

DataOnDisk readDraftData(const config::Options& options, bool reloads, Reporter& reporter) {
    static std::mutex mutex;
    static DataOnDisk kept;

    const std::scoped_lock lock(mutex);
    kept = readFromDisk(options, reloads ? DataOnDisk() : kept, reporter);
    return kept;
}

DataPreview previewDraftData(const config::Options& options, const launch::ModelFacts& model,
                             Reporter& reporter) {
    constexpr size_t kMostRowsSent = 100'000;
    const DataOnDisk data = readDraftData(options, /*reloads=*/false, reporter);
    if (!data.clips) {
        throw InputError("{}", data.problem);
    }
    DataPreview preview = previewData(*data.clips, options, model, reporter);
    if (preview.rows.size() > kMostRowsSent) {
        preview.rows.resize(kMostRowsSent);
        preview.notes.push_back(
            {fmt::format("Only the first {} clips of a server's data are listed here. The run takes all.",
                         kMostRowsSent)});
    }
    return preview;
}

}  // namespace wavtune::commands
