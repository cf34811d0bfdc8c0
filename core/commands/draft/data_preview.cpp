#include "core/commands/draft/data_preview.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/unicode.h"
#include "core/data/labelling/labelling.h"
#include "core/launch/job/job.h"

namespace wavtune {
namespace {

constexpr int64_t kRareCount = 10;
constexpr int64_t kRareAgainstMean = 10;
constexpr double kMostHistogramBins = 30;

/// By the clip's sound and row: several clips may share a row of an annotation.
using WrittenTexts = std::map<std::tuple<uint64_t, std::string_view, int64_t>, std::string>;

WrittenTexts textsByRow(const JobData& data) {
    WrittenTexts texts;
    for (const Dataset* dataset : {&data.train, &data.eval}) {
        for (const Clip& clip : dataset->clips) {
            texts[{placeOf(clip), clip.file, clip.row}] = clip.text;
        }
    }
    return texts;
}

SetSummary summaryOfSet(const std::vector<Clip>& clips) {
    std::set<std::string_view> speakers;
    double seconds = 0;
    for (const Clip& clip : clips) {
        seconds += clip.duration;
        speakers.insert(clip.speaker);
    }
    speakers.erase("");
    return {std::ssize(clips), seconds, std::ssize(speakers)};
}

Histogram histogramOf(const std::vector<double>& durations) {
    if (durations.empty()) {
        return {};
    }
    const double longest = std::ranges::max(durations);
    const double least = std::max(0.01, longest / kMostHistogramBins);
    const double decade = std::pow(10, std::floor(std::log10(least)));
    Histogram histogram{decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10)};
    histogram.counts.resize(static_cast<size_t>(longest / histogram.binWidth) + 1);
    for (const double duration : durations) {
        ++histogram.counts[static_cast<size_t>(duration / histogram.binWidth)];
    }
    return histogram;
}

std::set<char32_t> ignoredCharacters(const std::vector<std::string>& entries) {
    std::set<char32_t> characters;
    for (const std::string& entry : entries) {
        for (const char32_t character : toCodePoints(lowerCased(composed(entry)))) {
            if (!isWhiteSpace(character) || trimmed(entry).empty()) {
                characters.insert(character);
            }
        }
    }
    return characters;
}

/// Ignored characters are counted in the text as written, and listed so that they can be brought back.
std::vector<CharacterCount> alphabetOf(const std::vector<PreviewRow>& rows,
                                       const std::set<char32_t>& ignored) {
    std::map<char32_t, int64_t> counts;
    int64_t total = 0;
    for (const PreviewRow& row : rows) {
        if (row.role != DataRole::Training) {
            continue;
        }
        for (const char32_t character : toCodePoints(row.clip.text)) {
            ++counts[character];
            ++total;
        }
        for (const char32_t character :
             ignored.empty() ? U"" : toCodePoints(lowerCased(composed(row.written)))) {
            if (ignored.contains(character)) {
                ++counts[character];
            }
        }
    }
    counts.erase(U' ');
    std::vector<CharacterCount> alphabet;
    alphabet.reserve(counts.size());
    for (const auto& [character, count] : counts) {
        const bool isRare = count < kRareCount && count * kRareAgainstMean * std::ssize(counts) < total;
        alphabet.push_back({character, count, isRare, ignored.contains(character)});
    }
    std::ranges::stable_sort(alphabet, {}, &CharacterCount::count);
    return alphabet;
}

/// All that `wavtune check` finds without decoding.
void lookAcrossRows(DataPreview& preview, Units units) {
    std::vector<ListedClip> listed;
    listed.reserve(preview.rows.size());
    for (const auto& [clip, written, role] : preview.rows) {
        listed.push_back(
            {&clip, clip.text, placeOf(clip), role == DataRole::Training, role != DataRole::Training});
    }
    for (Suspect& suspect : findSuspects(listed, units)) {
        // If single clips are held out, an earlier note has reported that.
        if (!preview.isHeldOut || suspect.problem.kind != ProblemKind::SharedSpeaker) {
            preview.warnings.push_back(std::move(suspect.problem));
        }
    }
    if (units == Units::Classes) {
        preview.labels = countClasses(listed);
        preview.classes = std::ssize(preview.labels);
    }
}

}  // namespace

DataPreview previewData(JobData data, const Options& options, const ModelFacts& model, Reporter& reporter) {
    NoteTaker notes(&reporter);
    selectClips(data, options, notes);
    const WrittenTexts written = textsByRow(data);
    LabelSettings settings = RunSettings(options).labels;
    if (model.folder.empty()) {
        settings.vocab = "auto";
    }
    const Target target = taskOf(options).target;
    const Vocabulary vocabulary =
        target == Target::Transcript
            ? prepareLabels(model.vocabulary, data.train.clips, data.eval.clips, settings, notes).vocabulary
            : Vocabulary();
    setAsideUnscorable(data);
    if (data.sources.train && target == Target::Transcript) {
        setAsideUnalignable(
            data.train, vocabulary,
            ModelConfig(model.config.is_null() ? Json::object() : model.config, "config.json"));
        requireClips(*data.sources.train, data.train);
    }

    DataPreview preview{.layout = data.train.layout,
                        .target = target,
                        .train = summaryOfSet(data.train.clips),
                        .eval = summaryOfSet(data.eval.clips),
                        .isHeldOut = data.isHeldOut,
                        .heldOutSpeakers = data.heldOutSpeakers,
                        .notes = notes.notes(),
                        .trainDurations = durationsOf(data.train.clips),
                        .evalDurations = durationsOf(data.eval.clips),
                        .classes = vocabulary.size()};
    for (const DataRole role : {DataRole::Training, DataRole::Evaluation}) {
        Dataset& dataset = role == DataRole::Training ? data.train : data.eval;
        std::ranges::move(dataset.problems, std::back_inserter(preview.problems));
        for (Clip& clip : dataset.clips) {
            std::string text = written.at({placeOf(clip), clip.file, clip.row});
            preview.rows.push_back({std::move(clip), std::move(text), role});
        }
    }
    std::ranges::stable_sort(preview.problems, {}, &Problem::kind);
    preview.histogram = histogramOf(preview.trainDurations);
    preview.charsToIgnore = vocabulary.rules().charsToIgnore;
    preview.alphabet = alphabetOf(preview.rows, ignoredCharacters(preview.charsToIgnore));
    lookAcrossRows(preview, target == Target::Label    ? Units::Classes
                            : vocabulary.hasPhonemes() ? Units::Phonemes
                                                       : Units::Characters);
    return preview;
}

std::vector<std::string> withCharacterIgnored(const std::vector<std::string>& ignored, char32_t character,
                                              bool isIgnored) {
    std::vector<std::string> entries = ignored;
    if (isIgnored) {
        entries.push_back(toUtf8(character));
        return entries;
    }
    for (std::string& entry : entries) {
        std::u32string characters = toCodePoints(composed(entry));
        const auto erased = std::erase_if(characters, [character](char32_t each) {
            return lowerCased(toUtf8(each)) == lowerCased(toUtf8(character));
        });
        if (erased > 0) {  // Trimmed, since an entry of only spaces would delete every space.
            entry = std::string(trimmed(toUtf8(characters)));
        }
    }
    std::erase(entries, "");
    return entries;
}

}  // namespace wavtune
