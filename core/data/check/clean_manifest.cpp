#include "core/data/check/clean_manifest.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/csv.h"
#include "core/base/format.h"

namespace wavtune::data {
namespace {

using CleanRows = std::vector<const Clip*>;

std::string cleanCsv(const CleanRows& clips, const fs::path& folder) {
    std::vector<std::string> names = {"audio_filepath", "duration", "text"};
    for (const Clip* clip : clips) {
        for (const Json row = wholeRowOf(*clip, folder); const auto& item : row.items()) {
            if (std::ranges::count(names, item.key()) == 0) {
                names.push_back(item.key());
            }
        }
    }
    CsvWriter csv(names);
    for (const Clip* clip : clips) {
        const Json row = wholeRowOf(*clip, folder);
        for (const std::string& name : names) {
            const Json value = row.value(name, Json(""));
            value.is_number() ? csv.number(value.get<double>()) : csv.text(value.get<std::string>());
        }
        csv.endRow();
    }
    return csv.content();
}

std::string cleanJsonLines(const CleanRows& clips, const fs::path& folder) {
    std::string lines;
    for (const Clip* clip : clips) {
        lines += toLine(wholeRowOf(*clip, folder)) + '\n';
    }
    return lines;
}

/// By split; under "" if there are none. Clips that belong to no split, such as rejected ones, are left out.
std::map<std::string, CleanRows> cleanRowsOf(const CheckReport& report) {
    std::set<size_t> dropped;
    std::set<size_t> shared;
    for (const auto& [index, problem] : report.warnings) {
        if (problem.kind == ProblemKind::DuplicateAudio || problem.kind == ProblemKind::SpeechRate) {
            dropped.insert(index);
        } else if (problem.kind == ProblemKind::SharedClip) {
            shared.insert(index);
        }
    }
    const std::vector<Clip>& clips = report.dataset.clips;
    std::map<std::string, CleanRows> sets;
    for (size_t index = 0; report.splits.empty() && index < clips.size(); ++index) {
        if (!dropped.contains(index)) {
            sets[""].push_back(&clips[index]);
        }
    }
    for (const CheckedSplit& split : report.splits) {
        for (const size_t index : split.clips) {
            if (!dropped.contains(index) && !(split.isForTraining && shared.contains(index))) {
                sets[split.name].push_back(&clips[index]);
            }
        }
    }
    return sets;
}

void requireNewManifest(const fs::path& file) {
    if (fs::exists(file)) {
        throw InputError("{} exists; remove it, or give --clean_manifest another name", file.string());
    }
}

}  // namespace

Json cleanRowOf(const Clip& clip) {
    Json row = {{"audio_filepath", clip.audio}, {"duration", clip.duration}, {"text", clip.text}};
    if (clip.isSegment) {
        row["offset"] = clip.offset;
    }
    if (!clip.label.empty()) {
        row["label"] = clip.label;
    }
    return row;
}

Json wholeRowOf(const Clip& clip, const fs::path& folder) {
    Json row = cleanRowOf(clip);
    if (const fs::path relative = fs::path(clip.audio).lexically_relative(folder);
        !relative.empty() && *relative.begin() != "..") {
        row["audio_filepath"] = relative.string();
    }
    if (!clip.speaker.empty()) {
        row["speaker"] = clip.speaker;
    }
    for (const auto& [name, value] : clip.columns) {
        row.emplace(name, value);
    }
    return row;
}

void requireCleanManifestName(const fs::path& file) {
    if (file.extension() != ".csv" && file.extension() != ".jsonl" && file.extension() != ".json") {
        throw InputError("--clean_manifest must end in .csv or .jsonl, and {} does not", file.string());
    }
    if (!fs::is_directory(file.parent_path())) {
        throw InputError("--clean_manifest is in {}, which is not a folder; create it",
                         file.parent_path().string());
    }
    requireNewManifest(file);
}

void writeCleanManifests(const CheckReport& report, const fs::path& file, Reporter& reporter) {
    const fs::path folder = file.parent_path();
    std::map<fs::path, CleanRows> manifests;
    for (auto& [split, clips] : cleanRowsOf(report)) {
        std::string suffix = split.empty() ? "" : '_' + split;
        std::ranges::replace(suffix, '/', '_');
        const fs::path manifest = folder / (file.stem().string() + suffix + file.extension().string());
        requireNewManifest(manifest);
        manifests[manifest] = std::move(clips);
    }
    for (const auto& [manifest, clips] : manifests) {
        writeFileAtomically(
            manifest, file.extension() == ".csv" ? cleanCsv(clips, folder) : cleanJsonLines(clips, folder));
        reporter.info(
            printable(fmt::format("Wrote {} to {}.", countOf(std::ssize(clips), "clip"), manifest.string())));
    }
}

}  // namespace wavtune::data
