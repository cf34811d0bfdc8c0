#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include "core/launch/workers/worker_setup.h"
#include "model/device/backend.h"
#include "model/device/device_clock.h"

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

    /// A collective that is under way.
    using Pending = std::vector<std::function<void()>>;

    int rank() const { return rank_; }
    int worldSize() const { return worldSize_; }

    // These go on beside whatever is computed next. Their tensors are off limits until finish().

    /// Replaces `tensor` with its sum over the ranks.
    [[nodiscard]] Pending startAllReduce(const at::Tensor& tensor);
    /// The same for just this rank's equal slice of `whole`. The rest is left undefined.
    [[nodiscard]] Pending startReduceScatter(const at::Tensor& whole);
    /// Fills `whole` with every rank's `own`, which may be this rank's slice of it.
    [[nodiscard]] Pending startAllGather(const at::Tensor& whole, const at::Tensor& own);
    /// Replaces `tensor` with that of rank `root`.
    [[nodiscard]] Pending startBroadcast(const at::Tensor& tensor, int root);

    /// On a GPU this holds back the stream, not the host.
    void finish(const Pending& pending);

    /// How long the device has stood still in finish().
    double waitedSeconds() { return waitClock_.seconds(); }
    void restartWaitClock() { waitClock_.restart(); }

    std::vector<double> sumOnDevice(const at::Tensor& doubles);
    std::vector<double> sum(const std::vector<double>& values);

    /// Every rank's bytes, in the order of the ranks.
    std::vector<std::string> gather(const std::string& bytes);

private:
    at::Tensor sumToHost(const at::Tensor& tensor);
    /// One value per rank.
    std::vector<double> gatherNumbers(double value);

    struct Group;

    int rank_;
    int worldSize_;
    c10::Device device_;
    DeviceClock waitClock_{device_};
    std::unique_ptr<Group> group_;
};

}  // namespace wavtune
