#include "core/commands/draft/data_preview.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/unicode.h"
#include "core/data/labelling/labelling.h"
#include "core/launch/job/job.h"

namespace wavtune::commands {
namespace {

constexpr int64_t kRareCount = 10;
constexpr int64_t kRareAgainstMean = 10;
constexpr double kMostHistogramBins = 30;

/// By the clip's sound and row: several clips may share a row of an annotation.
using WrittenTexts = std::map<std::tuple<uint64_t, std::string_view, int64_t>, std::string>;

WrittenTexts textsByRow(const launch::JobData& data) {
    WrittenTexts texts;
    for (const data::Dataset* dataset : {&data.train, &data.eval}) {
        for (const data::Clip& clip : dataset->clips) {
            texts[{data::placeOf(clip), clip.file, clip.row}] = clip.text;
        }
    }
    return texts;
}

SetSummary summaryOfSet(const std::vector<data::Clip>& clips) {
    std::set<std::string_view> speakers;
    double seconds = 0;
    for (const data::Clip& clip : clips) {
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
        if (row.role != launch::DataRole::Training) {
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
void lookAcrossRows(DataPreview& preview, data::Units units) {
    std::vector<data::ListedClip> listed;
    listed.reserve(preview.rows.size());
    for (const auto& [clip, written, role] : preview.rows) {
        listed.push_back({&clip, clip.text, data::placeOf(clip), role == launch::DataRole::Training,
                          role != launch::DataRole::Training});
    }
    for (data::Suspect& suspect : data::findSuspects(listed, units)) {
        // If single clips are held out, an earlier note has reported that.
        if (!preview.isHeldOut || suspect.problem.kind != data::ProblemKind::SharedSpeaker) {
            preview.warnings.push_back(std::move(suspect.problem));
        }
    }
    if (units == data::Units::Classes) {
        preview.labels = data::countClasses(listed);
        preview.classes = std::ssize(preview.labels);
    }
}

}  // namespace

DataPreview previewData(launch::JobData data, const config::Options& options, const launch::ModelFacts& model,
                        Reporter& reporter) {
    NoteTaker notes(&reporter);
    launch::selectClips(data, options, notes);
    const WrittenTexts written = textsByRow(data);
    config::LabelSettings settings = config::RunSettings(options).labels;
    if (model.folder.empty()) {
        settings.vocab = "auto";
    }
    const config::Target target = config::taskOf(options).target;
    const speech::Vocabulary vocabulary =
        target == config::Target::Transcript
            ? data::prepareLabels(model.vocabulary, data.train.clips, data.eval.clips, settings, notes)
                  .vocabulary
            : speech::Vocabulary();
    launch::setAsideUnscorable(data);
    if (data.sources.train && target == config::Target::Transcript) {
        launch::setAsideUnalignable(
            data.train, vocabulary,
            speech::ModelConfig(model.config.is_null() ? Json::object() : model.config, "config.json"));
        launch::requireClips(*data.sources.train, data.train);
    }

    DataPreview preview{.layout = data.train.layout,
                        .target = target,
                        .train = summaryOfSet(data.train.clips),
                        .eval = summaryOfSet(data.eval.clips),
                        .isHeldOut = data.isHeldOut,
                        .heldOutSpeakers = data.heldOutSpeakers,
                        .notes = notes.notes(),
                        .trainDurations = launch::durationsOf(data.train.clips),
                        .evalDurations = launch::durationsOf(data.eval.clips),
                        .classes = vocabulary.size()};
    for (const launch::DataRole role : {launch::DataRole::Training, launch::DataRole::Evaluation}) {
        data::Dataset& dataset = role == launch::DataRole::Training ? data.train : data.eval;
        std::ranges::move(dataset.problems, std::back_inserter(preview.problems));
        for (data::Clip& clip : dataset.clips) {
            std::string text = written.at({data::placeOf(clip), clip.file, clip.row});
            preview.rows.push_back({std::move(clip), std::move(text), role});
        }
    }
    std::ranges::stable_sort(preview.problems, {}, &data::Problem::kind);
    preview.histogram = histogramOf(preview.trainDurations);
    preview.charsToIgnore = vocabulary.rules().charsToIgnore;
    preview.alphabet = alphabetOf(preview.rows, ignoredCharacters(preview.charsToIgnore));
    lookAcrossRows(preview, target == config::Target::Label ? data::Units::Classes
                            : vocabulary.hasPhonemes()      ? data::Units::Phonemes
                                                            : data::Units::Characters);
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

}  // namespace wavtune::commands
