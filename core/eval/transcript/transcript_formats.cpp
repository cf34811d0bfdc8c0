#include "core/eval/transcript/transcript_formats.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/annotation/unchecked_lines.h"
#include "core/speech/audio/audio_address.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune::eval {
namespace {

// Subtitles commonly have at most two lines of 42 letters, and last up to 7 s.
constexpr size_t kSubtitleLineLetters = 42;
constexpr CutRules kCueRules{.seconds = 6.4, .letters = 2 * kSubtitleLineLetters - 4};
constexpr double kCueMarginSeconds = 0.3;

std::vector<Utterance> cuesOf(const TimedTranscript& transcript) {
    std::vector<Utterance> cues;
    for (const Utterance& utterance : transcript.utterances) {
        std::vector<Utterance> parts = cutAtPauses(utterance.words, kCueRules);
        widenIntoPauses(parts, kCueMarginSeconds, utterance.start, utterance.end);
        for (Utterance& part : parts) {
            part.speaker = utterance.speaker;
            part.author = utterance.author;
        }
        cues.insert(cues.end(), parts.begin(), parts.end());
    }
    return cues;
}

/// Breaks a cue that is too long for one line at the space nearest to its middle.
std::string cueLines(const Utterance& cue) {
    std::u32string letters = toCodePoints(printable(cue.text()));
    const size_t middle = letters.size() / 2;
    for (size_t distance = 0; letters.size() > kSubtitleLineLetters && distance < middle; ++distance) {
        for (const size_t place : {middle - distance, middle + distance}) {
            if (letters[place] == U' ') {
                letters[place] = U'\n';
                return toUtf8(letters);
            }
        }
    }
    return toUtf8(letters);
}

std::string cueTimes(const Utterance& cue, char decimalMark) {
    const auto clock = [decimalMark](double seconds) {
        const int64_t time = millisecondsOf(seconds);
        return fmt::format("{:02}:{:02}:{:02}{}{:03}", time / 3'600'000, time / 60'000 % 60, time / 1000 % 60,
                           decimalMark, time % 1000);
    };
    return clock(cue.start) + " --> " + clock(cue.end);
}

std::string escapedForVtt(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        switch (letter) {
        case '&':
            escaped += "&amp;";
            break;
        case '<':
            escaped += "&lt;";
            break;
        case '>':
            escaped += "&gt;";
            break;
        default:
            escaped += letter;
        }
    }
    return escaped;
}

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

std::string marksOfLines(const TimedTranscript& transcript) {
    return uncheckedMarksOf(transcript.utterances);
}

std::string marksOfCues(const TimedTranscript& transcript) {
    return uncheckedMarksOf(cuesOf(transcript));
}

/// What a person has written needs no note.
void addWhoWrote(const Utterance& utterance, Json& row) {
    if (!utterance.speaker.empty()) {
        row["speaker"] = utterance.speaker;
    }
    if (utterance.author != Author::Person) {
        row["author"] = utterance.author;
    }
    if (!utterance.isChecked()) {
        row["unchecked"] = data::uncheckedMarkOf(utterance.text());
    }
}

constexpr std::array<TranscriptFormat, 7> kTranscriptFormats = {
    {{"txt", ".txt", spellLines, marksOfLines},
     {"json", ".json", spellJson},
     {"srt", ".srt", spellSrt, marksOfCues},
     {"vtt", ".vtt", spellVtt},
     {"textgrid", ".TextGrid", spellTextGrid, marksBesideTextGrid},
     {"eaf", ".eaf", spellElan},
     {"jsonl", ".jsonl", spellManifest}}};

}  // namespace

std::string uncheckedMarksOf(std::span<const Utterance> utterances) {
    std::string marks;
    for (const Utterance& utterance : utterances) {
        marks += utterance.isChecked() ? "" : data::uncheckedMarkOf(utterance.text()) + '\n';
    }
    return marks;
}

std::string spellSrt(const TimedTranscript& transcript) {
    std::string text;
    int64_t number = 0;
    for (const Utterance& cue : cuesOf(transcript)) {
        text += fmt::format("{}\n{}\n{}\n\n", ++number, cueTimes(cue, ','), cueLines(cue));
    }
    return text;
}

std::string spellVtt(const TimedTranscript& transcript) {
    std::string text = "WEBVTT\n\n";
    for (const Utterance& cue : cuesOf(transcript)) {
        const std::string voice =
            cue.speaker.empty() ? "" : "<v " + escapedForVtt(printable(cue.speaker)) + '>';
        text += fmt::format("{}\n{}{}\n\n", cueTimes(cue, '.'), voice, escapedForVtt(cueLines(cue)));
    }
    const std::string marks = marksOfCues(transcript);
    return marks.empty() ? text : text + "NOTE\n" + marks + '\n';
}

void TranscriptFormat::save(const fs::path& file, const TimedTranscript& transcript) const {
    std::error_code absent;
    if (fs::equivalent(file, transcript.segmentedIn, absent)) {
        throw InputError("{} is the file that is filled in; choose another name for the copy",
                         printable(file.native()));
    }
    if (fs::equivalent(file, speech::fileBehind(transcript.audio), absent)) {
        throw InputError("{} is the recording itself; choose another name", printable(file.native()));
    }
    TimedTranscript nonEmpty = withoutEmptyLines(transcript);
    nonEmpty.exportFolder = fs::absolute(file).parent_path();
    fs::create_directories(nonEmpty.exportFolder);
    const std::string content = spell(nonEmpty);
    // The marks come first and go last, so that a crash lets no unchecked line pass for a checked one.
    const std::string marks = marksBeside != nullptr ? marksBeside(nonEmpty) : "";
    if (!marks.empty()) {
        writeFileAtomically(data::marksFileOf(file), marks);
    }
    writeFileAtomically(file, content);
    if (marks.empty()) {
        fs::remove(data::marksFileOf(file));
    }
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
    for (const TimedTranscript spoken = withoutEmptyLines(transcript);
         const Utterance& utterance : spoken.utterances) {
        whole.words.insert(whole.words.end(), utterance.words.begin(), utterance.words.end());
        segments.push_back({{"start", toTheMillisecond(utterance.start)},
                            {"end", toTheMillisecond(utterance.end)},
                            {"text", utterance.text()}});
        addWhoWrote(utterance, segments.back());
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
    Json row = {{"audio_filepath", audio},
                {"offset", offset},
                {"duration", toTheMillisecond(utterance.end - offset)},
                {"text", utterance.text()}};
    addWhoWrote(utterance, row);
    return row;
}

}  // namespace wavtune::eval
