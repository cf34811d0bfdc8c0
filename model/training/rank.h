#pragma once

#include <set>

#include "core/launch/job/job.h"
#include "core/train/batching/partition.h"
#include "core/train/run/event_log.h"
#include "model/engine/block_walk.h"

namespace wavtune {

/// What training and evaluation share in one worker.
struct Rank {
    const Job& job;
    Backend& backend;
    Collectives& collectives;
    Network& network;
    ModelState& state;
    EngineSettings& settings;  ///< the plan's, with what the run has learnt since
    EventWriter& events;       ///< only the leader writes the course of the run

    bool leads() const { return collectives.rank() == 0; }
    bool meanLoss() const {
        return network.config().classifies() || job.options.text("ctc_loss_reduction") == "mean";
    }
    int64_t loaderThreads() const;

    /// `rows` are what the clips' indices refer to. The pass is empty if memory runs out.
    MicroBatch pack(const std::vector<LoadedClip>& clips, const std::vector<Clip>& rows,
                    std::optional<RandomKey> updateKey, BlockWalk& walk) const;

    /// Has the leader name every rank's clips that turned out unusable, except those in `named`, which grows.
    /// A collective.
    void nameUnusable(const std::vector<Problem>& own, std::set<std::string>& named) const;

    /// Every rank's records, in the order of the ranks. A collective.
    template <class T>
    std::vector<T> gather(const std::vector<T>& own) const {
        std::string bytes;
        Json::to_cbor(own, bytes);
        std::vector<T> all;
        for (const std::string& part : collectives.gather(bytes)) {
            for (const Json& record : Json::from_cbor(part)) {
                all.push_back(record.get<T>());
            }
        }
        return all;
    }
};

}  // namespace wavtune
