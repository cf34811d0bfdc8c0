#pragma once

#include <cmath>
#include <numbers>

#include "core/base/random.h"

namespace wavtune {

/// By Box and Muller's method.
inline double standardNormal(Random& random) {
    const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
    return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

}  // namespace wavtune
