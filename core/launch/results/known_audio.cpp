#include "core/launch/results/known_audio.h"

#include <set>

#include "core/base/parallel.h"
#include "core/eval/archive/archive.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::launch {

void recordKnownAudio(const Job& job) {
    constexpr size_t kKnownPerSet = 200;
    std::set<std::string> files;
    for (const std::vector<data::Clip>* clips : job.transcribedSets()) {
        const size_t count = std::min(clips->size(), kKnownPerSet);
        for (size_t place = 0; place < count; ++place) {
            files.insert(speech::fileBehind((*clips)[place * clips->size() / count].audio));
        }
    }
    std::vector<data::KnownAudio> known(files.size());
    std::ranges::transform(files, known.begin(),
                           [](const std::string& file) { return data::KnownAudio{file}; });
    forEachIndex(known.size(),
                 [&known](size_t index) { known[index].hash = data::contentKeyOf(known[index].audio); });
    writeJson(job.folder().knownAudio(), {{"format_version", kRunFormatVersion}, {"recordings", known}});
}

std::vector<data::KnownAudio> knownAudioOf(const fs::path& folder) {
    const train::RunFolder run(folder);
    std::vector<data::KnownAudio> known;
    for (const eval::Recording& recording : eval::Archive(folder).recordings()) {
        known.push_back({recording.file, recording.hash});
    }
    if (fs::exists(run.knownAudio())) {
        const Json entries = readJsonObject(run.knownAudio()).value("recordings", Json());
        for (const Json& entry : entries) {
            known.push_back(entry.get<data::KnownAudio>());
        }
    } else if (known.empty() && fs::exists(run.predictions())) {
        for (const train::Prediction& clip : train::readPredictions(run.predictions())) {
            known.push_back({clip.audio});
        }
    }
    return known;
}

}  // namespace wavtune::launch
