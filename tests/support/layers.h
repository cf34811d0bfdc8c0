#pragma once

// Tests use the names of all layers unqualified.
namespace wavtune {

namespace config {}
namespace platform {}
namespace speech {}
namespace data {}
namespace train {}
namespace eval {}
namespace launch {}
namespace commands {}

namespace test {

using namespace config;
using namespace platform;
using namespace speech;
using namespace data;
using namespace train;
using namespace eval;
using namespace launch;
using namespace commands;

}  // namespace test
}  // namespace wavtune
