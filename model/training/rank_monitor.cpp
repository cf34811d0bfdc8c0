#include "model/training/rank_monitor.h"

#include "core/train/memory/footprint.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune {
namespace {

enum Figure : size_t { kPeak, kLimit, kComputeSeconds, kCommunicationSeconds, kDataSeconds, kFigureCount };

}  // namespace

RankMonitor::RankMonitor(const Rank& rank) : rank_(rank) {
    const bool onGpu = !rank.backend.device().is_cpu();
    const train::StateBytes state =
        train::Footprint(rank.network.config(), train::trainedPartOf(rank.asked.freeze, true), onGpu)
            .state(rank.settings, rank.collectives.worldSize());
    own_.weights = state.weights;
    own_.gradients = state.gradients;
    own_.optimizer = state.optimizer + (onGpu ? 0 : state.inHostMemory);
    own_.limit = rank.asked.memory.limitBytes ? rank.job.tensorLimits.at(rank.collectives.rank())
                                              : rank.backend.totalBytes();
}

void RankMonitor::beginUpdate() {
    stopwatch_ = {};
    dataSeconds_ = 0;
    rank_.collectives.restartWaitClock();
}

std::vector<double> RankMonitor::read() {
    std::vector<double> figures(kFigureCount * rank_.collectives.worldSize());
    const std::span own = std::span(figures).subspan(kFigureCount * rank_.collectives.rank());
    own_.peak = std::max(own_.peak, rank_.backend.takePeakBytes());
    own[kPeak] = static_cast<double>(own_.peak);
    own[kLimit] = static_cast<double>(own_.limit);
    own[kComputeSeconds] = own_.computeSeconds;
    own[kCommunicationSeconds] = own_.communicationSeconds;
    own[kDataSeconds] = own_.dataSeconds;
    return figures;
}

std::vector<train::MemoryEvent> RankMonitor::endUpdate(int64_t step, const std::vector<double>& gathered) {
    std::vector<train::MemoryEvent> events(rank_.collectives.worldSize(), own_);
    for (size_t rank = 0; rank < events.size(); ++rank) {
        const std::span figures = std::span(gathered).subspan(kFigureCount * rank);
        train::MemoryEvent& event = events[rank];
        event.step = step;
        event.rank = static_cast<int64_t>(rank);
        event.peak = static_cast<int64_t>(figures[kPeak]);
        event.activations = event.peak - event.weights - event.gradients - event.optimizer;
        event.limit = static_cast<int64_t>(figures[kLimit]);
        event.computeSeconds = figures[kComputeSeconds];
        event.communicationSeconds = figures[kCommunicationSeconds];
        event.dataSeconds = figures[kDataSeconds];
    }
    own_.peak = 0;
    own_.dataSeconds = dataSeconds_;
    own_.communicationSeconds = rank_.collectives.waitedSeconds();
    own_.computeSeconds = std::max(0.0, stopwatch_.seconds() - own_.dataSeconds - own_.communicationSeconds);
    return events;
}

}  // namespace wavtune
