#pragma once

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/speech/network/model_config.h"

namespace wavtune::speech {

/// Reads the keys of a `config.json`. A missing key takes its fallback, and a bad value throws InputError.
class ConfigReader {
public:
    ConfigReader(const Json& config, const std::string& origin) : config_(config), origin_(origin) {}

    Json get(const char* key, const Json& fallback) const {
        const auto found = config_.find(key);
        return found == config_.end() || found->is_null() ? fallback : *found;
    }

    void require(bool condition, const char* key, const std::string& expected) const {
        if (!condition) {
            throw InputError("{}: \"{}\" must be {}, not {:.80}", origin_, key, expected,
                             toLine(get(key, "missing")));
        }
    }

    int64_t size(const char* key, int64_t fallback, int64_t min = 1, int64_t max = kMaxDimension) const {
        const Json value = get(key, fallback);
        require(isWithin(value, min, max), key, fmt::format("a whole number from {} to {}", min, max));
        return value;
    }

    std::vector<int64_t> sizes(const char* key, const Json& fallback, int64_t maxCount) const {
        const Json values = get(key, fallback);
        const auto valid = [](const Json& value) { return isWithin(value, 1, kMaxDimension); };
        require(values.is_array() && !values.empty() && std::ssize(values) <= maxCount &&
                    std::all_of(values.begin(), values.end(), valid),
                key, fmt::format("a list of 1 to {} positive whole numbers", maxCount));
        return values;
    }

    double fraction(const char* key, double fallback) const {
        const Json value = get(key, fallback);
        require(value.is_number() && value >= 0 && value <= 1, key, "a number from 0 to 1");
        return value;
    }

    double dropout(const char* key, double fallback) const {
        const double rate = fraction(key, fallback);
        require(rate < 1, key, "below 1");
        return rate;
    }

    bool flag(const char* key, bool fallback) const {
        const Json value = get(key, fallback);
        require(value.is_boolean(), key, "true or false");
        return value;
    }

    Activation activation(const char* key) const {
        const Json name = get(key, "gelu");
        if (name == "gelu_new" || name == "gelu_pytorch_tanh") {
            return Activation::GeluTanh;
        }
        if (name == "silu" || name == "swish") {
            return Activation::Silu;
        }
        require(name == "gelu" || name == "relu", key, "gelu, gelu_new, relu or silu");
        return name == "gelu" ? Activation::Gelu : Activation::Relu;
    }

private:
    /// Far above the largest published model, and low enough that no product of sizes overflows.
    static constexpr int64_t kMaxDimension = 1 << 18;

    static bool isWithin(const Json& value, int64_t min, int64_t max) {
        return value.is_number_integer() && value >= min && value <= max;
    }

    const Json& config_;
    const std::string& origin_;
};

}  // namespace wavtune::speech
