#include "model/state/slices.h"

#include <array>
#include <numeric>

#include <ATen/ATen.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include "core/base/activity.h"
#include "core/base/temporary_files.h"

namespace wavtune {
namespace {

class ResidentSlices : public Slices {
public:
    explicit ResidentSlices(std::vector<at::Tensor> slices) : slices_(std::move(slices)) {}

    at::Tensor take(size_t block) override { return slices_[block]; }
    void clear(size_t block) override { slices_[block].zero_(); }

private:
    std::vector<at::Tensor> slices_;
};

std::span<std::byte> bytesOf(const at::Tensor& onHost) {
    return {static_cast<std::byte*>(onHost.data_ptr()), onHost.nbytes()};
}

/// Between CPU tensors, ATen would start a second thread pool for the copy stream, beside the one that
/// computes.
void copyOnThisThread(const at::Tensor& target, const at::Tensor& source) {
    if (target.is_cpu() && source.is_cpu()) {
        std::ranges::copy(bytesOf(source), bytesOf(target).begin());
    } else {
        target.copy_(source);
    }
}

class OffloadedSlices : public Slices {
public:
    OffloadedSlices(const std::vector<int64_t>& sizes, const Placement& placement, Backend& backend)
        : sizes_(sizes), starts_(sizes.size()), isZero_(sizes.size(), true), copyStream_(backend.device()) {
        std::exclusive_scan(sizes.begin(), sizes.end(), starts_.begin(), int64_t{0});
        const int64_t total = starts_.back() + sizes.back();
        const int64_t largest = std::ranges::max(sizes);
        for (Lane& lane : lanes_) {
            lane.memory = at::empty({largest}, backend.device());
        }
        if (placement.offload == config::Offload::Cpu) {
            onHost_ = backend.allocatePinned(total);
            return;
        }
        file_.emplace(placement.folder, total * kValueBytes);
        if (!backend.device().is_cpu()) {
            onHost_ = backend.allocatePinned(largest);
        }
    }

    void prefetch(size_t block) override {
        const bool isHere = find(block) != nullptr;
        if (lanes_[newer_].block != block) {
            newer_ = 1 - newer_;
        }
        if (isHere) {
            return;
        }
        Lane& lane = lanes_[newer_];
        lane.block = block;
        if (!isZero_[block]) {
            lane.transfer = copyStream_.start([this, block, slice = sliceIn(lane)] { read(block, slice); });
        }
    }

    at::Tensor take(size_t block) override {
        if (find(block) == nullptr) {
            prefetch(block);
        }
        Lane& lane = *find(block);
        if (lane.transfer.valid()) {
            lane.transfer.get();
        }
        return isZero_[block] ? sliceIn(lane).zero_() : sliceIn(lane);
    }

    void putBack(size_t block) override {
        Lane& lane = *find(block);
        isZero_[block] = false;
        lane.transfer = copyStream_.start([this, block, slice = sliceIn(lane)] { write(block, slice); });
    }

    void clear(size_t block) override { isZero_[block] = true; }

private:
    static constexpr int64_t kValueBytes = sizeof(float);

    struct Lane {
        at::Tensor memory;
        std::optional<size_t> block;
        std::future<void> transfer;  ///< the last one to or from `memory`
    };

    Lane* find(size_t block) {
        const auto lane = std::ranges::find(lanes_, std::optional(block), &Lane::block);
        return lane != lanes_.end() ? &*lane : nullptr;
    }

    at::Tensor sliceIn(const Lane& lane) const { return lane.memory.narrow(0, 0, sizes_[*lane.block]); }

    /// Where a slice is kept in host memory, or passes through it on its way to a file.
    at::Tensor hostSideOf(size_t block, const at::Tensor& slice) const {
        return onHost_.defined() ? onHost_.narrow(0, file_ ? 0 : starts_[block], sizes_[block]) : slice;
    }

    void read(size_t block, const at::Tensor& slice) const {
        const at::Tensor hostSide = hostSideOf(block, slice);
        if (file_) {
            file_->read(starts_[block] * kValueBytes, bytesOf(hostSide));
        }
        if (onHost_.defined()) {
            copyOnThisThread(slice, hostSide);
        }
    }

    void write(size_t block, const at::Tensor& slice) const {
        const at::Tensor hostSide = hostSideOf(block, slice);
        if (onHost_.defined()) {
            copyOnThisThread(hostSide, slice);
        }
        if (file_) {
            file_->write(starts_[block] * kValueBytes, bytesOf(hostSide));
        }
    }

    std::vector<int64_t> sizes_;
    std::vector<int64_t> starts_;
    std::vector<bool> isZero_;  ///< such a slice is never read, whatever its place holds
    at::Tensor onHost_;
    std::optional<ScratchFile> file_;
    std::array<Lane, 2> lanes_;
    size_t newer_ = 0;
    CopyStream copyStream_;  // Last, so that its copies end before their memory goes.
};

}  // namespace

CopyStream::CopyStream(c10::Device device) {
    if (!device.is_cpu()) {
        stream_ = c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
    }
}

std::future<void> CopyStream::start(std::function<void()> copy) {
    std::shared_ptr<c10::Event> computed;
    if (stream_) {
        computed = std::make_shared<c10::Event>(stream_->device_type());
        computed->record(c10::impl::VirtualGuardImpl(stream_->device_type()).getStream(stream_->device()));
    }
    return copier_.start([this, computed, copy = std::move(copy)] {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        try {
            const c10::OptionalStreamGuard onOwnStream(stream_);
            if (computed) {
                computed->block(*stream_);
            }
            copy();
            noteProgress();
        } catch (...) {
            failure_ = std::current_exception();
            throw;
        }
    });
}

std::unique_ptr<Slices> allocateSlices(const std::vector<int64_t>& sizes, const Placement& placement,
                                       Backend& backend) {
    if (placement.offload != config::Offload::None && std::ranges::max(sizes) > 0) {
        return std::make_unique<OffloadedSlices>(sizes, placement, backend);
    }
    std::vector<at::Tensor> slices(sizes.size());
    std::ranges::transform(sizes, slices.begin(),
                           [&backend](int64_t size) { return at::zeros({size}, backend.device()); });
    return viewSlices(std::move(slices));
}

std::unique_ptr<Slices> viewSlices(std::vector<at::Tensor> views) {
    return std::make_unique<ResidentSlices>(std::move(views));
}

}  // namespace wavtune
