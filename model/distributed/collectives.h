#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include "core/launch/worker_setup.h"
#include "model/device/backend.h"

namespace wavtune {

/// A collective failed: another rank has died, or has not come in time.
class PeerLost : public std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What the ranks do together. Every rank must make the same calls in the same order.
/// A lone process is rank 0 of 1, and its calls cost nothing.
class Collectives {
public:
    Collectives(Backend& backend, const WorkerSetup& setup);
    ~Collectives();

    int rank() const { return rank_; }
    int ranks() const { return ranks_; }

    /// Starts replacing `tensor` with its sum over the ranks, beside whatever is computed next.
    void startSum(const at::Tensor& tensor);

    /// Like the calls below, it first waits for the sums that have been started.
    std::vector<double> sum(const std::vector<double>& values);
    double min(double value);

    /// Every rank's bytes, in the order of the ranks.
    std::vector<std::string> gather(const std::string& bytes);

private:
    void finishSums();
    /// One value per rank.
    std::vector<double> gatherNumbers(double value);

    struct Group;

    int rank_;
    int ranks_;
    c10::Device device_;
    std::unique_ptr<Group> group_;
};

}  // namespace wavtune
