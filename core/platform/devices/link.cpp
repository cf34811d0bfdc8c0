#include "core/platform/devices/link.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/base/random.h"

namespace wavtune::platform {
namespace {

// Assumed rates, in bytes a second.
constexpr double kNvLinkRate = 100e9;
constexpr double kNetworkRate = 1.1e9;
constexpr double kPcie3LaneRate = 0.985e9;  ///< it doubles with each generation
// The share of PCIe's rate that an all-reduce gets.
constexpr double kShareAmongPeers = 0.7;
constexpr double kShareThroughHost = 0.4;

constexpr const char* kLinkRateKey = "bus_bytes_per_second";

fs::path linkFileOf(const std::vector<Device>& devices) {
    std::set<std::string> uuids;
    std::ranges::transform(devices, std::inserter(uuids, uuids.end()), &Device::uuid);
    RandomKey hash;
    for (const std::string& uuid : uuids) {
        hash = hash.named(uuid.c_str());
    }
    return cacheFolder() / "links" / fmt::format("{:016x}.json", hash.bits());
}

Link linkBetween(const Gpu& from, const std::string& toUuid) {
    const auto peer = from.peers.find(toUuid);
    const PeerAccess access = peer == from.peers.end() ? PeerAccess::None : peer->second;
    if (access == PeerAccess::NvLink) {
        return {.bytesPerSecond = kNvLinkRate, .name = "NVLink"};
    }
    if (!from.pcieGeneration || !from.pcieWidth) {
        return {};
    }
    const bool arePeers = access == PeerAccess::Pcie;
    return {.bytesPerSecond = std::ldexp(kPcie3LaneRate, *from.pcieGeneration - 3) * *from.pcieWidth *
                              (arePeers ? kShareAmongPeers : kShareThroughHost),
            .name = fmt::format("PCIe {} x{}{}", *from.pcieGeneration, *from.pcieWidth,
                                arePeers ? "" : " through the host")};
}

}  // namespace

Link linkAmong(const std::vector<Device>& devices) {
    try {
        if (const double rate = readJsonObject(linkFileOf(devices)).at(kLinkRateKey); rate > 0) {
            return {.bytesPerSecond = rate, .isMeasured = true};
        }
    } catch (const std::exception&) {
        // Nothing has been measured, or the cache is damaged.
    }
    return assumedLink(devices, surveyGpus());
}

Link assumedLink(const std::vector<Device>& devices, const GpuSurvey& survey) {
    if (std::ranges::count(devices, devices.front().host, &Device::host) < std::ssize(devices)) {
        return {.bytesPerSecond = kNetworkRate, .name = "10 Gbit Ethernet"};
    }
    std::vector<Link> links;
    for (const Device& from : devices) {
        const auto gpu = std::ranges::find(survey.gpus, from.uuid, &Gpu::uuid);
        for (const Device& to : devices) {
            if (&to != &from && gpu != survey.gpus.end()) {
                links.push_back(linkBetween(*gpu, to.uuid));
            }
        }
    }
    return links.empty() ? Link() : std::ranges::min(links, {}, &Link::bytesPerSecond);
}

Link rememberAllReduce(const std::vector<Device>& devices, int64_t bytes, double seconds) {
    // In a ring each rank sends all but its own slice twice: once to sum, and once to spread the sums.
    const auto ranks = static_cast<double>(devices.size());
    const double rate = 2 * (ranks - 1) / ranks * static_cast<double>(bytes) / seconds;
    const fs::path file = linkFileOf(devices);
    fs::create_directories(file.parent_path());
    writeJson(file, {{kLinkRateKey, rate}});
    return {.bytesPerSecond = rate, .isMeasured = true};
}

}  // namespace wavtune::platform
