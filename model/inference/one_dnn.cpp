#include "model/inference/one_dnn.h"

#include <map>
#include <mutex>

#include <dnnl.hpp>
#include <omp.h>

namespace wavtune::inference {
namespace {

using Description = dnnl::memory::desc;
using DataType = dnnl::memory::data_type;
using Tag = dnnl::memory::format_tag;
using Convolution = dnnl::convolution_forward;

/// oneDNN would share each call among OpenMP's threads. That setting is the calling thread's own.
const dnnl::engine& loneThreadEngine() {
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    omp_set_num_threads(1);
    return engine;
}

DataType typeIn(const ProductShape& shape, DataType forInt8, DataType forBf16) {
    using enum config::Precision;
    return shape.precision == Int8 ? forInt8 : shape.precision == Bf16 ? forBf16 : DataType::f32;
}

dnnl::memory::dims weightSizesOf(const ProductShape& shape) {
    dnnl::memory::dims sizes = {shape.outputs / shape.groups, shape.inputs / shape.groups, 1, shape.kernel};
    if (shape.groups > 1) {
        sizes.insert(sizes.begin(), shape.groups);
    }
    return sizes;
}

/// Of an image that is one pixel high, since some of the fast kernels take nothing else.
Convolution::primitive_desc planConvolution(const ProductShape& shape, int64_t rows) {
    const Description left({1, shape.inputs, 1, rows + shape.kernel - 1},
                           typeIn(shape, DataType::u8, DataType::bf16), Tag::nhwc);
    const Description weights(weightSizesOf(shape), typeIn(shape, DataType::s8, DataType::bf16), Tag::any);
    const Description result({1, shape.outputs, 1, rows}, typeIn(shape, DataType::s32, DataType::f32),
                             Tag::nhwc);
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // The library's own is for one thread.
    constexpr auto kKind = dnnl::prop_kind::forward_inference;
    constexpr auto kDirect = dnnl::algorithm::convolution_direct;
#if DNNL_VERSION_MAJOR >= 3
    return {loneThreadEngine(), kKind, kDirect, left, weights, result, {1, 1}, {0, 0}, {0, 0}, attributes};
#else
    return {{kKind, kDirect, left, weights, result, {1, 1}, {0, 0}, {0, 0}}, attributes, loneThreadEngine()};
#endif
}

/// What `make` gave when it was first called for that key, from the same place in the code.
template <class Key, class Make>
const auto& remembered(const Key& key, Make make) {
    static std::mutex mutex;
    static std::map<Key, std::invoke_result_t<Make>> known;
    std::unique_lock lock(mutex);
    if (const auto found = known.find(key); found != known.end()) {
        return found->second;
    }
    lock.unlock();
    auto made = make();
    lock.lock();
    return known.try_emplace(key, std::move(made)).first->second;
}

const Description& packedLayoutOf(const ProductShape& shape) {
    return remembered(shape, [&] { return planConvolution(shape, kMostRows).weights_desc(); });
}

struct Kernel {
    int64_t rows;
    Convolution::primitive_desc plan;
    Convolution convolution;
};

/// For few rows oneDNN may want the weights in another layout. Then a kernel for more rows serves.
const Kernel& kernelFor(const ProductShape& shape, int64_t wanted) {
    int64_t rows = roundUp(wanted, kRowStep);
    return remembered(std::pair(shape, rows), [&] {
        Convolution::primitive_desc plan = planConvolution(shape, rows);
        while (plan.weights_desc() != packedLayoutOf(shape) && rows < kMostRows) {
            plan = planConvolution(shape, rows += kRowStep);
        }
        return Kernel{rows, plan, Convolution(plan)};
    });
}

bool hasInstructions(dnnl::cpu_isa set) {
    return (static_cast<int>(dnnl::get_effective_cpu_isa()) & static_cast<int>(set)) == static_cast<int>(set);
}

dnnl::memory memoryAt(const void* values, const Description& layout) {
    return {layout, loneThreadEngine(), const_cast<void*>(values)};
}

}  // namespace

Buffer<std::byte> packWeights(const ProductShape& shape, const void* weights, bool areTransposed) {
    const int64_t byOutput = areTransposed ? 1 : shape.terms();
    const int64_t byTerm = areTransposed ? shape.outputs : 1;
    dnnl::memory::dims strides = {byOutput, byTerm, byTerm * shape.terms(),
                                  byTerm * shape.inputs / shape.groups};
    if (shape.groups > 1) {
        strides.insert(strides.begin(), byOutput * shape.outputs / shape.groups);
    }
    Buffer<std::byte> packed(packedLayoutOf(shape).get_size());
    dnnl::memory from =
        memoryAt(weights, {weightSizesOf(shape), typeIn(shape, DataType::s8, DataType::f32), strides});
    dnnl::memory to = memoryAt(packed.get(), packedLayoutOf(shape));
    remembered(std::pair(shape, areTransposed), [&] {
        return dnnl::reorder(from, to);
    }).execute(dnnl::stream(loneThreadEngine()), from, to);
    return packed;
}

int64_t paddedRowsOf(const ProductShape& shape, int64_t rows) {
    return kernelFor(shape, rows).rows;
}

void multiply(const ProductShape& shape, int64_t rows, const void* left, const void* packedWeights,
              void* result) {
    const auto& [padded, plan, convolution] = kernelFor(shape, rows);
    const Buffer<std::byte> scratch(plan.scratchpad_desc().get_size());
    convolution.execute(dnnl::stream(loneThreadEngine()),
                        {{DNNL_ARG_SRC, memoryAt(left, plan.src_desc())},
                         {DNNL_ARG_WEIGHTS, memoryAt(packedWeights, plan.weights_desc())},
                         {DNNL_ARG_DST, memoryAt(result, plan.dst_desc())},
                         {DNNL_ARG_SCRATCHPAD, memoryAt(scratch.get(), plan.scratchpad_desc())}});
}

bool sumsBytesExactly() {
    return hasInstructions(dnnl::cpu_isa::avx512_core_vnni) || hasInstructions(dnnl::cpu_isa::avx2_vnni);
}

bool multipliesBf16() {
    return hasInstructions(dnnl::cpu_isa::avx512_core);
}

}  // namespace wavtune::inference
