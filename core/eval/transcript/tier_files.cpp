// Praat's TextGrid and ELAN's EAF, each with a tier of utterances and one of words.

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <sstream>

#include <fmt/chrono.h>
#include <pugixml.hpp>

#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::eval {
namespace {

struct WrittenInterval {
    int64_t start;  ///< milliseconds
    int64_t end;
    std::string text;
};

struct WrittenTier {
    const char* name;
    std::vector<WrittenInterval> intervals;

    /// Both programs refuse intervals that overlap or last no time.
    void add(double start, double end, const std::string& text, double duration) {
        const int64_t from = std::max(millisecondsOf(start), intervals.empty() ? 0 : intervals.back().end);
        if (const int64_t to = millisecondsOf(std::min(end, duration)); from < to) {
            intervals.push_back({from, to, printable(text)});
        }
    }
};

std::array<WrittenTier, 2> writtenTiersOf(const TimedTranscript& transcript) {
    WrittenTier utterances{"utterances"};
    WrittenTier words{"words"};
    for (const Utterance& utterance : transcript.utterances) {
        utterances.add(utterance.start, utterance.end, utterance.text(), transcript.duration);
        for (const speech::Word& word : utterance.words) {
            words.add(word.start, word.end, word.text, transcript.duration);
        }
    }
    return {std::move(utterances), std::move(words)};
}

std::string praatTime(int64_t milliseconds) {
    return fmt::format("{}.{:03}", milliseconds / 1000, milliseconds % 1000);
}

std::string praatString(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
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

std::string fileUrlOf(std::string_view path) {
    std::string url = "file://";
    for (const char letter : path) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool isPlain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                             std::string_view("/-._~").find(letter) != std::string_view::npos;
        url += isPlain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
    }
    return url;
}

pugi::xml_node addElement(pugi::xml_node parent, const char* name,
                          std::initializer_list<std::pair<const char*, std::string>> attributes = {}) {
    pugi::xml_node element = parent.append_child(name);
    for (const auto& [key, value] : attributes) {
        element.append_attribute(key) = value.c_str();
    }
    return element;
}

}  // namespace

std::string spellTextGrid(const TimedTranscript& transcript) {
    const int64_t end = std::max<int64_t>(millisecondsOf(transcript.duration), 1);
    const auto tiers = writtenTiersOf(transcript);
    std::string text = fmt::format(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n"
        "xmin = 0\nxmax = {}\ntiers? <exists>\nsize = {}\nitem []:\n",
        praatTime(end), tiers.size());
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
    return text;
}

std::string spellElan(const TimedTranscript& transcript) {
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
    addElement(addElement(root, "HEADER", {{"MEDIA_FILE", ""}, {"TIME_UNITS", "milliseconds"}}),
               "MEDIA_DESCRIPTOR",
               {{"MEDIA_URL", fileUrlOf(media)}, {"MIME_TYPE", isWav ? "audio/x-wav" : "audio/*"}});
    const pugi::xml_node order = addElement(root, "TIME_ORDER");

    // ELAN wants the slots listed by time, whichever tier they belong to.
    std::vector<std::pair<int64_t, std::string>> slots;
    const auto slotAt = [&slots](int64_t time) {
        return slots.emplace_back(time, fmt::format("ts{}", slots.size() + 1)).second;
    };
    int64_t annotations = 0;
    for (const WrittenTier& tier : writtenTiersOf(transcript)) {
        const pugi::xml_node element =
            addElement(root, "TIER", {{"LINGUISTIC_TYPE_REF", "default-lt"}, {"TIER_ID", tier.name}});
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
    std::ostringstream text;
    text << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
    document.save(text, "    ", pugi::format_indent | pugi::format_no_declaration);
    return std::move(text).str();
}

}  // namespace wavtune::eval
