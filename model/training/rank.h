#pragma once

#include <set>

#include "core/launch/job/job.h"
#include "core/train/batching/sampler.h"
#include "core/train/run/event_log.h"
#include "model/engine/block_walk.h"

namespace wavtune {

/// What training and evaluation share in one worker.
struct Rank {
    const launch::Job& job;
    const config::RunSettings& asked;
    Backend& backend;
    Collectives& collectives;
    Network& network;
    ModelState& state;
    train::EngineSettings& settings;  ///< the plan's, changed after any overflow or lack of memory
    train::EventWriter& events;       ///< only rank 0 writes the run's progress

    bool leads() const { return collectives.rank() == 0; }
    int64_t loaderThreads() const;

    /// `rows` are what the clips' indices refer to. The micro-batch is empty if memory runs out.
    MicroBatch pack(const std::vector<train::LoadedClip>& clips, const std::vector<data::Clip>& rows,
                    std::optional<RandomKey> updateKey, BlockWalk& walk) const;

    /// Rank 0 warns of every rank's unusable clips, unless they are in `named`, and adds them to it.
    /// A collective.
    void nameUnusable(const std::vector<data::Problem>& own, std::set<std::string>& named) const;

    /// Every rank's records, in the order of the ranks. A collective.
    template <class T>
    std::vector<T> gather(const std::vector<T>& own) const {
        return collectives.allGather(own);
    }
};

/// The work that a walk was given, and the settings to change if it was too much.
struct Assignment {
    const std::vector<train::MicroBatches>& partitioned;  ///< by rank
    std::span<const double> durations;
    train::EngineSettings& settings;
    int64_t recomputableBlocks;  ///< 0 if there is no backward pass
};

/// Ends a walk with one all-reduce, which is also the only time that the host waits for the device. Returns
/// the sums over the ranks of `onHost`, followed by those of the doubles `onDevice`.
///
/// If a rank ran out of memory, or a block overflowed in fp16, all ranks instead change their settings alike,
/// rank 0 warns, and the result is empty: the work must be done again. Throws if nothing can help.
std::optional<std::vector<double>> agree(const Rank& rank, const BlockWalk& walk,
                                         const Assignment& assignment, std::vector<double> onHost,
                                         std::vector<at::Tensor> onDevice);

}  // namespace wavtune
