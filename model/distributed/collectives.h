#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include "core/base/json.h"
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
    Collectives(Backend& backend, const launch::WorkerSetup& setup);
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

    /// How long the device has waited in finish().
    double waitedSeconds() { return waitClock_.seconds(); }
    void restartWaitClock() { waitClock_.restart(); }

    // The sums over the ranks. The host waits for them.
    std::vector<double> allReduceOnDevice(const at::Tensor& doubles);
    std::vector<double> allReduce(const std::vector<double>& values);

    /// Every rank's bytes, in the order of the ranks.
    std::vector<std::string> allGatherBytes(const std::string& bytes);

    /// Every rank's records, in the order of the ranks. They must convert to and from JSON.
    template <class T>
    std::vector<T> allGather(const std::vector<T>& own) {
        std::string bytes;
        Json::to_cbor(own, bytes);
        std::vector<T> all;
        for (const std::string& part : allGatherBytes(bytes)) {
            for (const Json& record : Json::from_cbor(part)) {
                all.push_back(record.get<T>());
            }
        }
        return all;
    }

private:
    at::Tensor allReduceToHost(const at::Tensor& tensor);
    /// One value per rank.
    std::vector<double> allGatherNumbers(double value);

    struct Group;

    int rank_;
    int worldSize_;
    c10::Device device_;
    DeviceClock waitClock_{device_};
    std::unique_ptr<Group> group_;
};

}  // namespace wavtune
