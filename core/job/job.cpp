#include "core/job/job.h"

namespace wavtune {

// CBOR rather than JSON text, because a file name need not be UTF-8.
std::string encodeJob(const Job& job) {
    std::string bytes;
    Json::to_cbor(job, bytes);
    return bytes;
}

Job decodeJob(std::string_view bytes) {
    return Json::from_cbor(bytes).get<Job>();
}

std::vector<double> durationsOf(const std::vector<Clip>& clips) {
    std::vector<double> durations(clips.size());
    std::ranges::transform(clips, durations.begin(), &Clip::duration);
    return durations;
}

}  // namespace wavtune
