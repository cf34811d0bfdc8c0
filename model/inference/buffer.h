#pragma once

#include <cstdint>
#include <memory>
#include <new>

namespace wavtune::inference {

/// Values that start on a cache line, and are not initialised.
template <class T>
class Buffer {
public:
    Buffer() = default;
    explicit Buffer(size_t count) : values_(static_cast<T*>(::operator new(count * sizeof(T), kCacheLine))) {}

    T* get() const { return values_.get(); }

private:
    static constexpr std::align_val_t kCacheLine{64};
    struct Release {
        void operator()(T* values) const { ::operator delete(values, kCacheLine); }
    };

    std::unique_ptr<T, Release> values_;
};

/// One of a graph's values for a whole clip.
struct Matrix {
    Matrix() = default;
    Matrix(int64_t rows, int64_t columns) : frames(rows), width(columns), values(rows * columns) {}

    float* row(int64_t frame) const { return values.get() + frame * width; }

    int64_t frames = 0;
    int64_t width = 0;
    Buffer<float> values;
};

constexpr int64_t divideUp(int64_t number, int64_t divisor) {
    return (number + divisor - 1) / divisor;
}

constexpr int64_t roundUp(int64_t number, int64_t multiple) {
    return divideUp(number, multiple) * multiple;
}

}  // namespace wavtune::inference
