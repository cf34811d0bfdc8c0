#pragma once

#include "core/base/stopwatch.h"
#include "model/training/rank.h"

namespace wavtune {

/// Measures a rank's memory and time. The figures reach rank 0 in each update's final all-reduce.
class RankMonitor {
public:
    explicit RankMonitor(const Rank& rank);

    void beginUpdate();
    void addDataSeconds(double seconds) { dataSeconds_ += seconds; }

    /// This rank's figures among zeros for the others', so that a sum gathers them.
    std::vector<double> read();

    /// From that sum, an event per rank.
    std::vector<train::MemoryEvent> endUpdate(int64_t step, const std::vector<double>& gathered);

    /// Of the update that has just ended.
    const train::MemoryEvent& own() const { return own_; }

private:
    const Rank& rank_;
    train::MemoryEvent own_;
    Stopwatch stopwatch_;
    double dataSeconds_ = 0;
};

}  // namespace wavtune
