#pragma once

#include "core/train/schedule/step_schedule.h"
#include "model/engine/adamw.h"
#include "model/training/feature_cache_writer.h"
#include "model/training/rank_monitor.h"

namespace wavtune {

struct UpdateResult {
    train::StepEvent step;
    std::vector<train::MemoryEvent> memory;  ///< per rank
    std::optional<train::ProfileEvent> profile;
    bool stopAgreed = false;  ///< some rank was asked to stop, and all know it
    bool saveAgreed = false;
};

/// For each update it partitions the clips, runs the micro-batches, reduces over the ranks and steps AdamW.
class Updater {
public:
    explicit Updater(const Rank& rank);

    /// Runs the micro-batch that needs the most memory, and changes no weight, so that a wrong plan shows at
    /// once.
    void dryRun();

    /// For a round of self-training, in place of the job's clips.
    void trainOn(std::vector<data::Clip> clips);

    UpdateResult update(int64_t step);

    const train::StepSchedule& schedule() const { return schedule_; }
    FeatureCacheWriter& features() { return features_; }
    const AdamW& optimizer() const { return optimizer_; }
    const train::LossScale& lossScale() const { return lossScale_; }

private:
    struct Work {
        std::vector<train::MicroBatches> partitioned;  ///< by rank
        std::vector<train::PendingMicroBatch> own;
        int64_t step = 0;  ///< 0 in the dry run
    };

    /// An update's numbers, summed over the ranks.
    struct Totals {
        double clips = 0;
        double samples = 0;
        double frames = 0;
        double unusableClips = 0;
        double stopRequests = 0;
        double saveRequests = 0;
        double loss = 0;
        double blankFrames = 0;
        double gradientNorm = 0;
        std::vector<double> measurements;
    };

    const std::vector<data::Clip>& rows() const {
        return roundClips_.empty() ? rank_.job.train : roundClips_;
    }
    train::Sampler makeSampler() const;
    void beginLoading();
    Work request(std::vector<train::MicroBatches> partitioned, RandomKey updateKey, int64_t step);
    Work requestUpdate(int64_t step);
    std::vector<train::LoadedClip> awaitUsable(train::PendingMicroBatch& pending);
    /// Leaves the gradients in the state. Empty if the work must be done again, with the new settings.
    std::optional<Totals> attempt(Work work, const BlockList& blocks, RandomKey updateKey, double factor,
                                  bool isHeadOnly);
    /// What the loss is multiplied by for the backward pass.
    double lossFactor(const Work& work) const;
    bool scalesLoss() const { return rank_.settings.precision == config::Precision::Fp16; }

    const Rank& rank_;
    std::vector<data::Clip> roundClips_;
    std::vector<double> durations_;  ///< the most that each clip can last, once augmented
    std::vector<float> classWeights_;
    train::Sampler sampler_;
    train::StepSchedule schedule_;
    std::unique_ptr<Profile> profile_;  ///< null unless it is asked for
    AdamW optimizer_;
    train::LossScale lossScale_;
    RankMonitor monitor_;
    FeatureCacheWriter features_;
    std::unique_ptr<train::ClipLoader> loader_;
    std::optional<Work> prefetched_;
    bool isSaveRequested_ = false;
    std::vector<data::Problem> unusable_;  ///< found in this update
    std::set<std::string> named_;
};

}  // namespace wavtune
