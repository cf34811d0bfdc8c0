#include "core/launch/control/corrections.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/random.h"
#include "core/config/settings.h"
#include "core/eval/review/score_store.h"
#include "core/train/run/run_folder.h"

namespace wavtune::launch {
namespace {

/// A manifest and a header may give one clip slightly different lengths.
constexpr double kSameLengthSeconds = 0.05;

eval::ClipKey keyOf(const data::Clip& clip) {
    return eval::ClipKey::of({.audio = clip.audio, .offset = clip.offset, .duration = clip.duration});
}

eval::Corrections::const_iterator correctionOf(const eval::Corrections& corrections, const data::Clip& clip) {
    eval::ClipKey key = keyOf(clip);
    if (const auto exact = corrections.find(key); exact != corrections.end()) {
        return exact;
    }
    // A whole recording is known by its name, as decoders differ on how much of it there is.
    if (const auto first = corrections.lower_bound({key.audio, -HUGE_VAL});
        !clip.isSegment && first != corrections.end() && first->first.audio == key.audio &&
        (std::next(first) == corrections.end() || std::next(first)->first.audio != key.audio)) {
        return first;
    }
    key.duration -= kSameLengthSeconds;
    const auto near = corrections.lower_bound(key);
    key.duration += 2 * kSameLengthSeconds;
    return near != corrections.end() && near->first < key ? near : corrections.end();
}

}  // namespace

std::string linesOfCorrections(const eval::Corrections& corrections) {
    std::string lines;
    for (const auto& [clip, text] : corrections) {
        Json line = {{"format_version", kScoresFormatVersion},
                     {"audio_filepath", clip.audio},
                     {"offset", clip.offset},
                     {"duration", clip.duration}};
        line[text.empty() ? "verdict" : "corrected_text"] =
            text.empty() ? eval::verdictName(eval::Verdict::BadAudio) : text;
        lines += toLine(line) + '\n';
    }
    return lines;
}

eval::Corrections readCorrections(const fs::path& file, Reporter& reporter) {
    return eval::ScoreStore::read(file, reporter).corrections();
}

eval::Corrections correctionsMadeIn(const fs::path& runFolder, Reporter& reporter) {
    const fs::path file = train::ReviewFolder(runFolder).scores();
    return fs::exists(file) ? readCorrections(file, reporter) : eval::Corrections();
}

void applyCorrections(const config::Options& options, const std::vector<data::Dataset*>& datasets,
                      Reporter& reporter) {
    if (!options.has("corrections")) {
        return;
    }
    const std::string file = options.text("corrections");
    const eval::Corrections corrections = readCorrections(file, reporter);
    int64_t corrected = 0;
    int64_t excluded = 0;
    for (data::Dataset* dataset : datasets) {
        const bool hadClips = !dataset->clips.empty();
        std::vector<data::Clip> kept;
        kept.reserve(dataset->clips.size());
        for (data::Clip& clip : dataset->clips) {
            const auto found = correctionOf(corrections, clip);
            clip.isCorrected = found != corrections.end();
            if (clip.isCorrected && found->second.empty()) {
                dataset->excluded.push_back(std::move(clip));
                ++excluded;
                continue;
            }
            if (clip.isCorrected) {
                data::referenceOf(clip, config::taskOf(options).target) = found->second;
                ++corrected;
            }
            kept.push_back(std::move(clip));
        }
        dataset->clips = std::move(kept);
        if (hadClips && dataset->clips.empty()) {
            throw InputError(
                "{} excludes every clip of a set; take some back with `wavtune correct --restore`", file);
        }
    }
    reporter.info(fmt::format("Corrections: {} corrected and {} excluded, of {} in the file.",
                              countOf(corrected, "clip"), excluded, corrections.size()));
    if (corrected + excluded == 0 && options.flag("do_train")) {
        reporter.warning(fmt::format(
            "No correction in {} is about a clip of this run. If the audio has moved, run `wavtune locate`.",
            file));
    }
}

fs::path saveEditedCorrections(const fs::path& file, const std::vector<ClipEdit>& edits) {
    SilentReporter toldByThePreview;
    eval::Corrections corrections =
        file.empty() ? eval::Corrections() : readCorrections(file, toldByThePreview);
    for (const auto& [clip, text] : edits) {
        if (const auto earlier = correctionOf(corrections, clip); earlier != corrections.end()) {
            corrections.erase(earlier);
        }
        if (text) {
            corrections[keyOf(clip)] = *text;
        }
    }
    if (corrections.empty()) {
        return {};
    }
    const std::string lines = linesOfCorrections(corrections);
    fs::path saved =
        stateFolder() / "corrections" / fmt::format("{:016x}.jsonl", RandomKey().named(lines.c_str()).bits());
    fs::create_directories(saved.parent_path());
    writeFileAtomically(saved, lines);
    return saved;
}

}  // namespace wavtune::launch
