#include "core/launch/job/pseudo_labels.h"

#include <algorithm>
#include <cmath>

#include "core/base/format.h"
#include "core/base/moved_files.h"
#include "core/base/text_file.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/speech/text/normalizer.h"

namespace wavtune::launch {

std::string savePseudoLabels(const Job& job, int64_t round, std::vector<train::Prediction> predictions) {
    // The least certain are mostly noise, music and other languages.
    constexpr double kTrustedShare = 0.8;
    const speech::Normalizer normalizer(job.model.vocabulary);
    for (train::Prediction& clip : predictions) {
        clip.text = normalizer.normalize(clip.predictedText);
    }
    std::erase_if(predictions, [](const train::Prediction& clip) { return clip.text.empty(); });
    std::ranges::stable_sort(predictions, std::greater(), &train::Prediction::confidence);
    predictions.resize(std::llround(kTrustedShare * static_cast<double>(predictions.size())));

    std::vector<Json> rows;
    double seconds = 0;
    for (const train::Prediction& clip : predictions) {
        const eval::Utterance line{
            clip.offset, clip.offset + clip.duration, {{clip.text}}, "", eval::Author::Model};
        rows.push_back(eval::manifestRowOf(clip.audio, line));
        seconds += clip.duration;
    }
    const fs::path file = job.folder().pseudoLabels(round);
    fs::create_directories(file.parent_path());
    writeJsonLines(file, rows);
    return fmt::format("Self-training, round {}: training on the model's labels for {} of {} ({}) too.",
                       round, rows.size(), countOf(std::ssize(job.unlabeled), "untranscribed clip"),
                       formatDuration(seconds));
}

bool recoverPseudoLabels(const Job& job, int64_t round) {
    const fs::path earlier = train::RunFolder(fs::path(job.weightsFolder).parent_path()).pseudoLabels(round);
    if (!fs::exists(earlier)) {
        return false;
    }
    const fs::path own = job.folder().pseudoLabels(round);
    fs::create_directories(own.parent_path());
    writeFileAtomically(own, readFile(earlier, 1024 * kMiB));
    return true;
}

std::vector<data::Clip> clipsOfRound(const Job& job, int64_t round) {
    const fs::path file = job.folder().pseudoLabels(round);
    const std::string manifest = readFile(file, 1024 * kMiB);
    const MovedFiles moved;
    std::vector<data::Clip> clips;
    for (LineReader lines(manifest, file); lines.next();) {
        data::Clip& clip = clips.emplace_back(parseJson(lines.line(), file).get<data::Clip>());
        clip.audio = moved.current(clip.audio);
        clip.isSegment = true;
        clip.file = file.native();
        clip.row = std::ssize(clips);
    }
    const double wanted = secondsOf(clips) * (1 / kPseudoLabelledShare - 1);
    const int64_t copies = std::max<int64_t>(1, std::llround(wanted / secondsOf(job.train)));
    for (int64_t copy = 0; copy < copies; ++copy) {
        clips.insert(clips.end(), job.train.begin(), job.train.end());
    }
    return clips;
}

}  // namespace wavtune::launch
