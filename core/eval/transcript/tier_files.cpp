// Praat's TextGrid and ELAN's EAF, with a tier of utterances and one of words for each speaker.

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>

#include <fmt/chrono.h>

#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/annotation/unchecked_lines.h"
#include "core/eval/transcript/segmented_files.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/eval/transcript/xml_writing.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::eval {
namespace {

struct WrittenInterval {
    int64_t start;  ///< milliseconds
    int64_t end;
    std::string text;
};

struct WrittenTier {
    std::string name;
    std::string speaker;
    std::string parent;  ///< empty for utterances
    std::vector<WrittenInterval> intervals;

    /// Both programs refuse intervals that overlap or last no time.
    void add(double start, double end, const std::string& text, double duration) {
        const int64_t from = std::max(millisecondsOf(start), intervals.empty() ? 0 : intervals.back().end);
        if (const int64_t to = millisecondsOf(std::min(end, duration)); from < to) {
            intervals.push_back({from, to, printable(text)});
        }
    }
};

std::vector<WrittenTier> writtenTiersOf(const TimedTranscript& transcript) {
    std::vector<WrittenTier> tiers;
    const auto tierOf = [&tiers](const std::string& speaker) -> size_t {
        const size_t place = std::ranges::find(tiers, speaker, &WrittenTier::speaker) - tiers.begin();
        if (place == tiers.size()) {
            const std::string suffix = speaker.empty() ? "" : '@' + speaker;
            tiers.push_back({"utterances" + suffix, speaker});
            tiers.push_back({"words" + suffix, speaker, "utterances" + suffix});
        }
        return place;
    };
    for (const Utterance& utterance : transcript.utterances) {
        const size_t place = tierOf(printable(utterance.speaker));
        tiers[place].add(utterance.start, utterance.end, utterance.text(), transcript.duration);
        for (const speech::Word& word : utterance.words) {
            tiers[place + 1].add(std::max(word.start, utterance.start), std::min(word.end, utterance.end),
                                 word.text, transcript.duration);
        }
    }
    if (tiers.empty()) {
        tierOf("");
    }
    return tiers;
}

bool fillsIn(const TimedTranscript& transcript, std::string_view extension) {
    return extensionOf(transcript.segmentedIn) == extension;
}

std::string praatTime(int64_t milliseconds) {
    return fmt::format("{}.{:03}", milliseconds / 1000, milliseconds % 1000);
}

/// Fills the gaps with empty intervals, because a TextGrid's intervals must cover all of its time.
std::vector<WrittenInterval> withSilences(const std::vector<WrittenInterval>& speech, int64_t end) {
    std::vector<WrittenInterval> all;
    const auto fillUpTo = [&all](int64_t time) {
        if (const int64_t reached = all.empty() ? 0 : all.back().end; reached < time) {
            all.push_back({reached, time, ""});
        }
    };
    for (const WrittenInterval& interval : speech) {
        fillUpTo(interval.start);
        all.push_back(interval);
    }
    fillUpTo(end);
    return all;
}

std::string escapedForUrl(std::string_view path) {
    std::string url;
    for (const char letter : path) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool isPlain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                             std::string_view("/-._~").find(letter) != std::string_view::npos;
        url += isPlain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
    }
    return url;
}

}  // namespace

std::string praatString(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
}

std::string relativeMediaUrl(const fs::path& media, const fs::path& folder) {
    const fs::path path = media.lexically_relative(folder.lexically_normal());
    return printable(withBytesEscaped((path.native().starts_with("../") ? path : "." / path).native()));
}

std::string marksBesideTextGrid(const TimedTranscript& transcript) {
    return fillsIn(transcript, ".textgrid") ? marksOfFilling(transcript) : "";
}

std::string spellTextGrid(const TimedTranscript& transcript) {
    if (fillsIn(transcript, ".textgrid")) {
        return fillSegments(transcript);
    }
    std::vector<Utterance> unchecked = transcript.utterances;
    std::erase_if(unchecked, std::mem_fn(&Utterance::isChecked));
    const int64_t end = std::max<int64_t>(millisecondsOf(transcript.duration), 1);
    const auto tiers = writtenTiersOf(transcript);
    std::string text = fmt::format(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n"
        "xmin = 0\nxmax = {}\ntiers? <exists>\nsize = {}\nitem []:\n",
        praatTime(end), tiers.size() + (unchecked.empty() ? 0 : 1));
    for (size_t tier = 0; tier < tiers.size(); ++tier) {
        const std::vector<WrittenInterval> intervals = withSilences(tiers[tier].intervals, end);
        text += fmt::format(
            "    item [{}]:\n        class = \"IntervalTier\"\n        name = {}\n"
            "        xmin = 0\n        xmax = {}\n        intervals: size = {}\n",
            tier + 1, praatString(tiers[tier].name), praatTime(end), intervals.size());
        for (size_t index = 0; index < intervals.size(); ++index) {
            const WrittenInterval& interval = intervals[index];
            text += fmt::format(
                "        intervals [{}]:\n            xmin = {}\n            xmax = {}\n            text = "
                "{}\n",
                index + 1, praatTime(interval.start), praatTime(interval.end), praatString(interval.text));
        }
    }
    if (!unchecked.empty()) {
        text += fmt::format(
            "    item [{}]:\n        class = \"TextTier\"\n        name = {}\n"
            "        xmin = 0\n        xmax = {}\n        points: size = {}\n",
            tiers.size() + 1, praatString(kUncheckedName), praatTime(end), unchecked.size());
    }
    for (size_t number = 0; const Utterance& line : unchecked) {
        text += fmt::format("        points [{}]:\n            number = {}\n            mark = {}\n",
                            ++number, praatTime(millisecondsOf((line.start + line.end) / 2)),
                            praatString(data::uncheckedMarkOf(line.text())));
    }
    return text;
}

std::string spellElan(const TimedTranscript& transcript) {
    if (fillsIn(transcript, ".eaf")) {
        return fillSegments(transcript);
    }
    pugi::xml_document document;
    const pugi::xml_node root =
        addElement(document, "ANNOTATION_DOCUMENT",
                   {{"AUTHOR", "wavtune"},
                    {"DATE", fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(std::time(nullptr)))},
                    {"FORMAT", "3.0"},
                    {"VERSION", "3.0"},
                    {"xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"},
                    {"xsi:noNamespaceSchemaLocation", "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"}});
    const std::string media = speech::fileBehind(transcript.audio);
    const bool isWav = lowerCased(media).ends_with(".wav");
    const fs::path folder =
        transcript.exportFolder.empty() ? fs::current_path() : fs::path(transcript.exportFolder);
    const pugi::xml_node header =
        addElement(root, "HEADER", {{"MEDIA_FILE", ""}, {"TIME_UNITS", "milliseconds"}});
    addElement(header, "MEDIA_DESCRIPTOR",
               {{"MEDIA_URL", "file://" + escapedForUrl(media)},
                {"MIME_TYPE", isWav ? "audio/x-wav" : "audio/*"},
                {"RELATIVE_MEDIA_URL", relativeMediaUrl(media, folder)}});
    addElement(header, "PROPERTY", {{"NAME", kUncheckedName}}).text() =
        uncheckedMarksOf(transcript.utterances).c_str();
    const pugi::xml_node order = addElement(root, "TIME_ORDER");

    // ELAN wants the slots listed by time, whichever tier they belong to.
    std::vector<std::pair<int64_t, std::string>> slots;
    const auto slotAt = [&slots](int64_t time) {
        return slots.emplace_back(time, fmt::format("ts{}", slots.size() + 1)).second;
    };
    int64_t annotations = 0;
    for (const WrittenTier& tier : writtenTiersOf(transcript)) {
        pugi::xml_node element = addElement(
            root, "TIER",
            {{"LINGUISTIC_TYPE_REF", tier.parent.empty() ? "default-lt" : "words"}, {"TIER_ID", tier.name}});
        for (const auto& [name, value] :
             {std::pair("PARTICIPANT", tier.speaker), {"PARENT_REF", tier.parent}}) {
            if (!value.empty()) {
                element.append_attribute(name) = value.c_str();
            }
        }
        for (const WrittenInterval& interval : tier.intervals) {
            const pugi::xml_node annotation =
                addElement(addElement(element, "ANNOTATION"), "ALIGNABLE_ANNOTATION",
                           {{"ANNOTATION_ID", fmt::format("a{}", ++annotations)},
                            {"TIME_SLOT_REF1", slotAt(interval.start)},
                            {"TIME_SLOT_REF2", slotAt(interval.end)}});
            addElement(annotation, "ANNOTATION_VALUE").text() = interval.text.c_str();
        }
    }
    std::ranges::stable_sort(slots, {}, &std::pair<int64_t, std::string>::first);
    for (const auto& [time, name] : slots) {
        addElement(order, "TIME_SLOT", {{"TIME_SLOT_ID", name}, {"TIME_VALUE", std::to_string(time)}});
    }
    addElement(
        root, "LINGUISTIC_TYPE",
        {{"GRAPHIC_REFERENCES", "false"}, {"LINGUISTIC_TYPE_ID", "default-lt"}, {"TIME_ALIGNABLE", "true"}});
    addElement(root, "LINGUISTIC_TYPE",
               {{"CONSTRAINTS", "Included_In"},
                {"GRAPHIC_REFERENCES", "false"},
                {"LINGUISTIC_TYPE_ID", "words"},
                {"TIME_ALIGNABLE", "true"}});
    addElement(
        root, "CONSTRAINT",
        {{"DESCRIPTION", "Timed parts of an annotation, with gaps between"}, {"STEREOTYPE", "Included_In"}});
    return spellXml(document);
}

}  // namespace wavtune::eval
