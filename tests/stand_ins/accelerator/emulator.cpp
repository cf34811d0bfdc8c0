#include "tests/stand_ins/accelerator/emulator.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include <boost/context/fiber.hpp>
#include <c10/util/Half.h>

#include "tests/stand_ins/accelerator/emulator_builtins.h"

namespace wavtune::simulated {
namespace {

constexpr unsigned kLanes = 32;
constexpr unsigned kMostThreadsOfBlock = 1024;
constexpr size_t kStackBytes = size_t{64} << 10;

/// On x86-64 a struct of over 16 bytes is passed as a copy on the stack, so a larger one can stand for any.
struct AnyArguments {
    std::array<std::byte, 256> bytes;
};

enum class Halt { Shuffle, Barrier, End };

struct CudaThread {
    boost::context::fiber fibre;  ///< of the thread while it rests, and of the scheduler while it runs
    Halt halt = Halt::End;
    /// Shuffles take turns with the two, as a lane may begin the next before another has ended this one.
    std::array<float, 2> offered{};
    unsigned shuffles = 0;
};

/// Never destroyed, since that would unwind each fibre by an exception.
CudaThread* const cudaThreads = new CudaThread[kMostThreadsOfBlock];

void haltAt(Halt halt) {
    CudaThread& thread = cudaThreads[emulator::threadIdx.x];
    thread.halt = halt;
    thread.fibre = std::move(thread.fibre).resume();
}

/// Each thread has a fibre for good, which runs the current kernel whenever it is resumed at its end.
class Block {
public:
    void run(void* kernel, const AnyArguments& arguments, unsigned threads, ThreadOrder order) {
        kernel_ = reinterpret_cast<void (*)(AnyArguments)>(kernel);
        arguments_ = arguments;
        order_ = order;
        for (; started_ < threads; ++started_) {
            cudaThreads[started_].fibre = boost::context::fiber(
                std::allocator_arg, boost::context::fixedsize_stack(kStackBytes),
                [this](boost::context::fiber&& scheduler) -> boost::context::fiber {
                    for (cudaThreads[emulator::threadIdx.x].fibre = std::move(scheduler);;
                         haltAt(Halt::End)) {
                        cudaThreads[emulator::threadIdx.x].shuffles = 0;
                        kernel_(arguments_);
                    }
                });
        }
        const auto runWarp = [this](unsigned warp) {
            Halt halt = Halt::Shuffle;
            while (halt == Halt::Shuffle) {
                halt = inStep(kLanes, [warp](unsigned lane) { return resume(warp * kLanes + lane); });
            }
            return halt;
        };
        while (inStep(threads / kLanes, runWarp) != Halt::End) {
        }
    }

private:
    static Halt resume(unsigned index) {
        emulator::threadIdx.x = index;
        CudaThread& thread = cudaThreads[index];
        boost::context::fiber resting = std::move(thread.fibre).resume();
        thread.fibre = std::move(resting);
        return thread.halt;
    }

    /// Advances so many lanes or warps, which must all halt for the same reason.
    template <class Advance>
    Halt inStep(unsigned count, Advance advance) const {
        const auto indexOf = [&](unsigned i) { return order_ == ThreadOrder::Forward ? i : count - 1 - i; };
        const Halt halt = advance(indexOf(0));
        for (unsigned i = 1; i < count; ++i) {
            if (advance(indexOf(i)) != halt) {
                throw std::logic_error("the threads of a block part ways at a shuffle or a barrier");
            }
        }
        return halt;
    }

    void (*kernel_)(AnyArguments) = nullptr;
    AnyArguments arguments_{};
    ThreadOrder order_ = ThreadOrder::Forward;
    unsigned started_ = 0;
};

}  // namespace

void emulateLaunch(void* kernel, const void* arguments, size_t argumentBytes, std::array<unsigned, 3> grid,
                   unsigned threads, ThreadOrder order) {
    constexpr unsigned kMostAlongY = 65535;
    const auto [x, y, z] = grid;
    if (argumentBytes <= 16 || argumentBytes > sizeof(AnyArguments) || threads == 0 ||
        threads % kLanes != 0 || threads > kMostThreadsOfBlock || std::ranges::min(grid) == 0 ||
        std::max(y, z) > kMostAlongY) {
        throw std::logic_error("invalid launch");
    }
    static Block block;
    AnyArguments copy{};
    std::memcpy(&copy, arguments, argumentBytes);
    emulator::gridDim = {x, y, z};
    emulator::blockDim = {threads, 1, 1};
    for (unsigned i = 0; i < x * y * z; ++i) {
        const unsigned index = order == ThreadOrder::Forward ? i : x * y * z - 1 - i;
        emulator::blockIdx = {index % x, index / x % y, index / x / y};
        block.run(kernel, copy, threads, order);
    }
}

}  // namespace wavtune::simulated

namespace emulator {

using wavtune::simulated::cudaThreads;
using wavtune::simulated::Halt;

Dimensions threadIdx;
Dimensions blockIdx;
Dimensions blockDim;
Dimensions gridDim;

void syncThreads() {
    wavtune::simulated::haltAt(Halt::Barrier);
}

float shuffleXor(float value, int laneMask) {
    const unsigned turn = cudaThreads[threadIdx.x].shuffles++ % 2;
    cudaThreads[threadIdx.x].offered[turn] = value;
    wavtune::simulated::haltAt(Halt::Shuffle);
    return cudaThreads[threadIdx.x ^ laneMask].offered[turn];
}

float fromFp16(unsigned short bits) {
    return c10::Half(bits, c10::Half::from_bits());
}

unsigned short toFp16(float value) {
    return c10::Half(value).x;
}

}  // namespace emulator
