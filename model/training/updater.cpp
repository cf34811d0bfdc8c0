#include "model/training/updater.h"

#include <numeric>

#include <ATen/ATen.h>

#include "core/base/activity.h"
#include "core/base/stop_signal.h"
#include "core/data/clips/usability.h"
#include "core/launch/job/classes.h"
#include "model/training/rank.h"

namespace wavtune {

Updater::Updater(const Rank& rank)
    : rank_(rank),
      classWeights_(launch::classWeightsOf(rank.job)),
      sampler_(makeSampler()),
      schedule_(rank.asked, sampler_.updatesPerEpoch()),
      profile_(rank.leads() && rank.asked.worker.profiles ? std::make_unique<Profile>(rank.network.device())
                                                          : nullptr),
      optimizer_(rank.state, rank.network.kernels(), rank.asked.optimizer, rank.job.state.adamSteps,
                 profile_.get()),
      lossScale_(rank.job.state.lossScale.under(rank.asked.lossScale)),
      monitor_(rank),
      features_(rank, schedule_.totalSteps(), sampler_.updatesPerEpoch()) {
    beginLoading();
}

train::Sampler Updater::makeSampler() const {
    return {rank_.job.state.plan,
            train::Augmentation(rank_.asked.augmentation).croppedSeconds(launch::durationsOf(rows()))};
}

void Updater::beginLoading() {
    train::Augmentation augmentation(rank_.asked.augmentation, rank_.job.noises);
    durations_ = augmentation.mostSeconds(launch::durationsOf(rows()));
    loader_ = std::make_unique<train::ClipLoader>(rows(), rank_.job.model, rank_.loaderThreads(),
                                                  std::move(augmentation));
}

void Updater::trainOn(std::vector<data::Clip> clips) {
    prefetched_.reset();
    loader_.reset();  // Its threads read the clips.
    roundClips_ = std::move(clips);
    sampler_ = makeSampler();
    beginLoading();
}

void Updater::dryRun() {
    const BlockList blocks = rank_.network.blocks();
    for (bool fits = false; !fits;) {
        std::vector<train::MicroBatches> partitioned;
        for (const double microBatchSeconds : rank_.settings.microBatchSeconds) {
            partitioned.push_back({train::costliestMicroBatch(durations_, microBatchSeconds)});
        }
        const RandomKey key = rank_.job.key().named("rehearsal");
        fits = attempt(request(std::move(partitioned), key, 0), blocks, key, 1, /*isHeadOnly=*/false)
                   .has_value();
        rank_.state.gradients.clear(blocks);
    }
}

UpdateResult Updater::update(int64_t step) {
    const Stopwatch stopwatch;
    monitor_.beginUpdate();
    const RandomKey updateKey = rank_.job.key().with(step);
    const BlockList blocks = rank_.network.blocksOf(updateKey);
    // As in HF and DeepSpeed, an update that overflowed does not advance the learning rate.
    const double learningRate = schedule_.learningRate(step - lossScale_.skippedUpdates);
    const bool isHeadOnly = schedule_.trainsOnlyHeadAt(step);
    const BlockList learning = isHeadOnly ? BlockList{blocks.back()} : blocks;
    Work work = prefetched_ ? std::move(*prefetched_) : requestUpdate(step);
    // No weight changes before an attempt has succeeded on all ranks.
    while (true) {
        prefetched_ = requestUpdate(step + 1);
        const double scale = scalesLoss() ? lossScale_.value : 0;
        const double factor = lossFactor(work);
        const std::optional<Totals> totals = attempt(std::move(work), blocks, updateKey, factor, isHeadOnly);
        const bool overflowed = totals && std::isfinite(totals->loss) && !std::isfinite(totals->gradientNorm);
        if (!totals || (scalesLoss() && lossScale_.observe(overflowed))) {
            rank_.state.gradients.clear(learning);
            work = requestUpdate(step);
            continue;
        }
        const double divisor = rank_.asked.worker.averagesLoss ? totals->clips : 1;
        const double norm = totals->clips > 0 ? totals->gradientNorm / divisor / factor : 0;
        if (totals->clips > 0 && std::isfinite(norm)) {
            optimizer_.step(learning, divisor * factor, norm, learningRate);
        }
        rank_.state.gradients.clear(learning);
        isSaveRequested_ = false;
        if (totals->unusableClips > 0) {
            rank_.nameUnusable(unusable_, named_);
        }
        UpdateResult result{.step = {step, schedule_.epochAt(step), totals->loss / divisor, learningRate,
                                     norm, totals->samples / speech::kSampleRate, stopwatch.seconds(),
                                     totals->blankFrames / totals->frames, scale},
                            .memory = monitor_.endUpdate(step, totals->measurements),
                            .stopAgreed = totals->stopRequests > 0,
                            .saveAgreed = totals->saveRequests > 0};
        if (profile_) {
            result.profile = profile_->endUpdate(result.step.stepSeconds, monitor_.own().dataSeconds,
                                                 monitor_.own().communicationSeconds);
        }
        return result;
    }
}

Updater::Work Updater::request(std::vector<train::MicroBatches> partitioned, RandomKey updateKey,
                               int64_t step) {
    std::vector<train::PendingMicroBatch> own = loader_->request(
        partitioned[rank_.collectives.rank()], updateKey, step > 0 ? features_.cache() : nullptr);
    return {std::move(partitioned), std::move(own), step};
}

Updater::Work Updater::requestUpdate(int64_t step) {
    return request(train::partition(sampler_.clipsOf(step), durations_, train::capacitiesOf(rank_.settings)),
                   rank_.job.key().with(step), step);
}

double Updater::lossFactor(const Work& work) const {
    size_t clips = 0;
    for (const train::MicroBatches& microBatches : work.partitioned) {
        for (const std::vector<int64_t>& microBatch : microBatches) {
            clips += microBatch.size();
        }
    }
    // The scale is that of the mean over the clips, so that it need not change with their number.
    return scalesLoss() ? lossScale_.value / static_cast<double>(clips) : 1;
}

std::vector<train::LoadedClip> Updater::awaitUsable(train::PendingMicroBatch& pending) {
    const speech::ModelConfig& config = rank_.network.config();
    std::vector<train::LoadedClip> usable;
    for (std::future<train::LoadedClip>& future : pending) {
        beginActivity("waiting for a clip to be decoded");
        const Stopwatch waiting;
        train::LoadedClip clip = future.get();
        monitor_.addDataSeconds(waiting.seconds());
        const data::Clip& row = rows()[clip.index];
        std::string reason = clip.failure.empty() ? clip.silence : clip.failure;
        if (reason.empty()) {
            const int64_t frames = config.framesOf(std::ssize(clip.samples));
            reason = config.task->poolsFrames ? data::whyInaudible(row, frames)
                                              : data::whyUnalignable(row, clip.labels, frames);
        }
        if (reason.empty()) {
            clip.weight = classWeights_.empty() ? 1 : classWeights_.at(clip.labels.at(0));
            clip.isNoisy = !roundClips_.empty();
            usable.push_back(std::move(clip));
        } else {
            unusable_.push_back({row.file, row.row, reason});
        }
    }
    return usable;
}

std::optional<Updater::Totals> Updater::attempt(Work work, const BlockList& blocks, RandomKey updateKey,
                                                double factor, bool isHeadOnly) {
    const BlockList all = rank_.network.blocks();
    const size_t firstTrained = (*std::ranges::find_if(all, &Block::trainable))->index();
    BlockWalk walk(rank_.state, blocks, isHeadOnly, work.step > 0 ? profile_.get() : nullptr);
    const bool hasFrames = !rank_.asked.task.poolsFrames;
    Totals own;
    unusable_.clear();
    // Loss and blank frames stay on the device until the final all-reduce, so that the host does not wait for
    // it.
    const at::Tensor sums = at::zeros({2}, at::device(rank_.network.device()).dtype(at::kDouble));
    for (train::PendingMicroBatch& pending : work.own) {
        const std::vector<train::LoadedClip> clips = awaitUsable(pending);
        const MicroBatch microBatch = rank_.pack(clips, rows(), updateKey, walk);
        const Boundary output =
            walk.forwardAndBack(microBatch, firstTrained + rank_.settings.recomputedBlocks, factor,
                                /*isLastMicroBatch=*/&pending == &work.own.back(),
                                features_.cachingOf(clips, microBatch, work.step));
        if (!output.empty()) {
            walk.compute([&] {
                sums[0].add_(output[kClipLosses].sum(at::kDouble));
                if (hasFrames) {
                    sums[1].add_(output[kLogits].argmax(1).eq(rank_.job.model.vocabulary.blank()).sum());
                }
            });
            own.clips += static_cast<double>(microBatch.frames.size());
            own.samples +=
                static_cast<double>(std::reduce(microBatch.samples.begin(), microBatch.samples.end()));
            own.frames += hasFrames ? static_cast<double>(output[kLogits].size(0)) : 0;
        }
    }
    const at::Tensor squares = rank_.state.gradients.finish().to(at::kDouble).square_().sum();
    isSaveRequested_ = takeSaveRequest() || isSaveRequested_;

    std::vector<double> numbers = {own.clips,
                                   own.samples,
                                   own.frames,
                                   static_cast<double>(unusable_.size()),
                                   stopSignal() != 0 ? 1.0 : 0.0,
                                   isSaveRequested_ ? 1.0 : 0.0};
    const auto counts = std::ssize(numbers);
    std::ranges::copy(monitor_.read(), std::back_inserter(numbers));
    const auto agreed = agree(rank_, walk,
                              {work.partitioned, durations_, rank_.settings,
                               std::ssize(all) - 1 - static_cast<int64_t>(firstTrained)},
                              std::move(numbers), {sums[0], sums[1], squares});
    features_.endAttempt(agreed.has_value());
    if (!agreed) {
        return std::nullopt;
    }
    const auto fromHost = agreed->begin();
    const auto fromDevice = agreed->end() - 3;
    return Totals{fromHost[0],
                  fromHost[1],
                  fromHost[2],
                  fromHost[3],
                  fromHost[4],
                  fromHost[5],
                  fromDevice[0],
                  fromDevice[1],
                  std::sqrt(fromDevice[2]),
                  {fromHost + counts, fromDevice}};
}

}  // namespace wavtune
