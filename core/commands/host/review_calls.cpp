#include "core/commands/host/review_calls.h"

#include "core/base/temporary_files.h"
#include "core/commands/host/file_calls.h"
#include "core/launch/control/next_run.h"
#include "core/train/run/known_runs.h"

namespace wavtune::commands {

std::pair<fs::path, std::vector<fs::path>> findBaselinesFor(const fs::path& run) {
    std::vector<fs::path> others;
    for (const train::KnownRun& known : train::knownRuns()) {
        if (std::error_code hidden; known.folder != run && !known.isSideEvaluation() &&
                                    fs::exists(train::RunFolder(known.folder).predictions(), hidden)) {
            others.emplace_back(known.folder);
        }
    }
    return {run.empty() ? run : launch::previousRunOf(eval::EvaluationFiles{run}.options()), others};
}

std::vector<launch::SideEvaluation> sideEvaluationsOf(const fs::path& run) {
    const fs::path home = launch::sideEvaluationHome(run);
    std::vector<launch::SideEvaluation> found = launch::listSideEvaluations(train::ReviewFolder(home));
    if (!run.empty() && run != home) {
        std::ranges::move(launch::listSideEvaluations(train::ReviewFolder(run)), std::back_inserter(found));
    }
    return found;
}

launch::SideCommand prepareSideEvaluationOf(const fs::path& run, const launch::SideRequest& request) {
    return launch::prepareSideEvaluation(request, train::ReviewFolder(launch::sideEvaluationHome(run)), run);
}

Bytes decodeToPcm(const fs::path& run, const eval::ClipKey& clip) {
    const std::vector<float> samples = eval::decodePredictedClip(
        {.audio = clip.audio, .offset = clip.offset, .duration = clip.duration}, run);
    std::vector<int16_t> pcm(samples.size());
    std::ranges::transform(samples, pcm.begin(), [](float sample) {
        return static_cast<int16_t>(std::clamp<long>(std::lround(sample * -INT16_MIN), INT16_MIN, INT16_MAX));
    });
    return {std::string(reinterpret_cast<const char*>(pcm.data()), pcm.size() * sizeof(int16_t))};
}

std::optional<eval::ClipInside> lookInsideClipOf(const fs::path& predictions, int clip) {
    static std::mutex mutex;
    static Json loaded;
    static eval::ClipSet set;

    const std::scoped_lock lock(mutex);
    if (Json stamp = FileStamp::of(predictions); stamp != loaded) {
        set = eval::loadClipSet(predictions);
        loaded = std::move(stamp);
    }
    return clip >= 0 && clip < std::ssize(set.clips) ? eval::lookInside(set, clip) : std::nullopt;
}

Bytes renderReport(const eval::ReportRequest& request, Reporter& reporter) {
    const TemporaryFolder scratch;
    const fs::path file = fs::path(scratch.path()) / "report.html";
    eval::writeRunReport(request, file, reporter);
    return {readFile(file, INT32_MAX)};
}

}  // namespace wavtune::commands
