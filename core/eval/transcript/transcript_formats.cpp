#include "core/eval/transcript/transcript_formats.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/format_version.h"
#include "core/base/unicode.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune::eval {
namespace {

double toTheMillisecond(double seconds) {
    return static_cast<double>(millisecondsOf(seconds)) / 1000;
}

std::string spellLines(const TimedTranscript& transcript) {
    std::string lines;
    for (const Utterance& utterance : transcript.utterances) {
        lines += printable(utterance.text()) + '\n';
    }
    return lines;
}

std::string spellJson(const TimedTranscript& transcript) {
    Json object = transcriptAsJson(transcript);
    object["format_version"] = kTranscriptFormatVersion;
    return toLine(object) + '\n';
}

std::string spellManifest(const TimedTranscript& transcript) {
    std::string lines;
    for (const Utterance& utterance : transcript.utterances) {
        lines += toLine(manifestRowOf(transcript.audio, utterance)) + '\n';
    }
    return lines;
}

constexpr std::array<TranscriptFormat, 7> kTranscriptFormats = {{{"txt", ".txt", spellLines},
                                                                 {"json", ".json", spellJson},
                                                                 {"srt", ".srt", spellSrt},
                                                                 {"vtt", ".vtt", spellVtt},
                                                                 {"textgrid", ".TextGrid", spellTextGrid},
                                                                 {"eaf", ".eaf", spellElan},
                                                                 {"jsonl", ".jsonl", spellManifest}}};

}  // namespace

void TranscriptFormat::save(const fs::path& file, const TimedTranscript& transcript) const {
    if (std::error_code absent; fs::equivalent(file, transcript.audio, absent)) {
        throw InputError("{} is the recording itself; choose another name", printable(file.native()));
    }
    TimedTranscript nonEmpty = transcript;
    std::erase_if(nonEmpty.utterances, [](const Utterance& utterance) { return utterance.words.empty(); });
    fs::create_directories(fs::absolute(file).parent_path());
    writeFileAtomically(file, spell(nonEmpty));
}

std::vector<TranscriptFormat> transcriptFormatsNamed(std::string_view names) {
    std::string spaced = lowerCased(names);
    std::ranges::replace(spaced, ',', ' ');
    std::vector<TranscriptFormat> formats;
    for (const std::string& name : speech::splitIntoWords(spaced)) {
        const auto found = std::ranges::find(kTranscriptFormats, name, &TranscriptFormat::name);
        if (found == kTranscriptFormats.end()) {
            std::string known;
            for (const TranscriptFormat& format : kTranscriptFormats) {
                known += fmt::format(" {}", format.name);
            }
            throw InputError("--output_format has no format {:.40}; join any of these with commas:{}",
                             printable(name), known);
        }
        formats.push_back(*found);
    }
    return formats;
}

Json transcriptAsJson(const TimedTranscript& transcript) {
    Utterance whole;
    Json segments = Json::array();
    for (const Utterance& utterance : transcript.utterances) {
        whole.words.insert(whole.words.end(), utterance.words.begin(), utterance.words.end());
        segments.push_back({{"start", toTheMillisecond(utterance.start)},
                            {"end", toTheMillisecond(utterance.end)},
                            {"text", utterance.text()}});
    }
    for (speech::Word& word : whole.words) {
        word.start = toTheMillisecond(word.start);
        word.end = toTheMillisecond(word.end);
    }
    return {{"audio_filepath", transcript.audio},
            {"duration", transcript.duration},
            {"pred_text", whole.text()},
            {"confidence", meanConfidence(whole.words)},
            {"words", whole.words},
            {"segments", std::move(segments)}};
}

Json manifestRowOf(const std::string& audio, const Utterance& utterance) {
    const double offset = toTheMillisecond(utterance.start);
    return {{"audio_filepath", audio},
            {"offset", offset},
            {"duration", toTheMillisecond(utterance.end - offset)},
            {"text", utterance.text()}};
}

}  // namespace wavtune::eval
