#include "core/data/dataset_check.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/data/parallel_clips.h"
#include "core/data/usability.h"
#include "core/network/model_config.h"
#include "core/text/normalizer.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

void checkClip(Clip& clip) {
    // With no model at hand: the conv encoder of every published wav2vec2 model.
    static const ModelConfig standardModel(Json::object(), "");
    const std::vector<float> samples = decodeClip(clip);
    clip.duration = static_cast<double>(samples.size()) / kSampleRate;
    const std::u32string text = toCodePoints(Normalizer(Vocabulary()).normalize(clip.text));
    const std::vector<int64_t> labels(text.begin(), text.end());
    for (const std::string& reason :
         {whyUnalignable(clip, labels, standardModel.framesOf(std::ssize(samples))),
          whySilent(clip, samples)}) {
        if (!reason.empty()) {
            throw InputError("{}", reason);
        }
    }
}

std::string describeUsableClips(const CheckReport& report) {
    const Dataset& dataset = report.dataset;
    std::string text =
        fmt::format("{}: {}, {}\n", dataset.layout, countOf(std::ssize(dataset.clips), "usable clip"),
                    formatDuration(report.seconds));
    std::set<std::string_view> speakers;
    for (const Clip& clip : dataset.clips) {
        speakers.insert(clip.speaker);
    }
    speakers.erase("");
    if (!dataset.clips.empty()) {
        const auto [shortest, longest] = std::ranges::minmax_element(dataset.clips, {}, &Clip::duration);
        text += fmt::format("Clips last {:.2f} to {:.2f} s{}.\n", shortest->duration, longest->duration,
                            speakers.empty() ? "" : ", from " + countOf(std::ssize(speakers), "speaker"));
    }
    if (dataset.resampled > 0 || dataset.downmixed > 0) {
        text += fmt::format("Converted on reading: {} to 16 kHz, {} to mono.\n",
                            countOf(dataset.resampled, "clip"), dataset.downmixed);
    }
    return text;
}

}  // namespace

CheckReport checkDataset(const DataSource& source, Reporter& reporter) {
    CheckReport report{readDataset(source, reporter)};
    sortOutClips(report.dataset.clips, report.dataset.problems, "Decoding audio", reporter, checkClip);
    for (const Clip& clip : report.dataset.clips) {
        report.seconds += clip.duration;
    }
    return report;
}

Json toJson(const CheckReport& report, bool withRows) {
    const Dataset& dataset = report.dataset;
    Json json = {{"layout", dataset.layout},       {"clips", dataset.clips.size()},
                 {"seconds", report.seconds},      {"resampled", dataset.resampled},
                 {"downmixed", dataset.downmixed}, {"problems", dataset.problems}};
    if (withRows) {
        Json& rows = json["rows"] = Json::array();
        for (const Clip& clip : dataset.clips) {
            rows.push_back(
                {{"audio_filepath", clip.audio}, {"duration", clip.duration}, {"text", clip.text}});
            if (clip.isSegment) {
                rows.back()["offset"] = clip.offset;
            }
        }
    }
    return json;
}

std::string describe(const CheckReport& report, bool withRows) {
    const Dataset& dataset = report.dataset;
    std::string text;
    if (withRows) {
        for (const Clip& clip : dataset.clips) {
            text +=
                fmt::format("{}\t{:.2f}\t{}\n", printable(clip.audio), clip.duration, printable(clip.text));
        }
    }
    for (const Problem& problem : dataset.problems) {
        text += printable(describeProblem(problem)) + '\n';
    }
    text += describeUsableClips(report);
    return text + (dataset.problems.empty()
                       ? "No problems.\n"
                       : countOf(std::ssize(dataset.problems), "row") + " cannot be used.\n");
}

}  // namespace wavtune
