#include "core/eval/transcript/segmented_files.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/annotation/annotation.h"
#include "core/data/annotation/unchecked_lines.h"
#include "core/data/layouts/layout.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/eval/transcript/xml_writing.h"

namespace wavtune::eval {
namespace {

struct Segment {
    size_t tier;
    size_t interval;
    Utterance utterance;
};

struct SegmentedFile {
    explicit SegmentedFile(const fs::path& file) : isElan(extensionOf(file.native()) == ".eaf") {
        SilentReporter silent;
        text = readTextFile(file, silent);
        document = isElan ? data::parseElan(text, file) : data::ElanDocument{data::parseTextGrid(text, file)};
    }

    /// In a TextGrid the pauses are intervals too. Praat's detector of silences calls the others "sounding".
    bool isToFill(const data::Tier& tier, const data::Interval& interval) const {
        const auto hasText = [](const data::Interval& each) { return !each.text.empty(); };
        return !tier.hasParent && !tier.hasClosedSet && interval.start >= 0 &&
               interval.end > interval.start &&
               (isElan ? interval.text.empty()
                       : interval.text == "sounding" || (interval.text.empty() && tier.intervals.size() > 1 &&
                                                         std::ranges::none_of(tier.intervals, hasText)));
    }

    std::vector<Segment> segments() const {
        const double origin = document.media.empty() ? 0 : document.media.front().origin;
        std::vector<Segment> all;
        for (size_t place = 0; place < document.tiers.size(); ++place) {
            const data::Tier& tier = document.tiers[place];
            for (size_t index = 0; index < tier.intervals.size(); ++index) {
                if (const data::Interval& interval = tier.intervals[index]; isToFill(tier, interval)) {
                    all.push_back(
                        {place,
                         index,
                         {origin + interval.start, origin + interval.end, {}, tier.speaker, Author::Model}});
                }
            }
        }
        std::ranges::stable_sort(all, {}, [](const Segment& segment) { return segment.utterance.start; });
        std::vector<Segment> apart;
        for (const Segment& segment : all) {
            if (apart.empty() || segment.utterance.start >= apart.back().utterance.end) {
                apart.push_back(segment);
            }
        }
        return apart;
    }

    bool isElan;
    std::string text;
    data::ElanDocument document;
};

/// By tier and interval.
using Fillings = std::map<std::pair<size_t, size_t>, Utterance>;

Fillings fillingsOf(const SegmentedFile& file, const TimedTranscript& transcript) {
    const auto middleOf = [](const Utterance& utterance) { return (utterance.start + utterance.end) / 2; };
    Fillings fillings;
    for (const auto& [tier, interval, segment] : file.segments()) {
        Utterance& filling = fillings[{tier, interval}];
        for (auto line = std::ranges::upper_bound(transcript.utterances, segment.start, {}, &Utterance::end);
             line != transcript.utterances.end() && line->start < segment.end; ++line) {
            // A line that was joined from two segments gives each its own words.
            for (const speech::Word& word : line->words) {
                const double time = line->start < segment.start || line->end > segment.end
                                        ? (word.start + word.end) / 2
                                        : middleOf(*line);
                if (time >= segment.start && time < segment.end) {
                    filling.words.push_back(word);
                    filling.author = std::min(filling.author, line->author);
                }
            }
        }
    }
    return fillings;
}

std::string filledElan(const SegmentedFile& file, const Fillings& fillings,
                       const TimedTranscript& transcript) {
    pugi::xml_document document;
    document.load_buffer(file.text.data(), file.text.size(), pugi::parse_default | pugi::parse_comments,
                         pugi::encoding_utf8);
    const pugi::xml_node root = document.child("ANNOTATION_DOCUMENT");
    for (size_t place = 0; const pugi::xml_node tier : root.children("TIER")) {
        // A tier without a parent has an interval for each annotation.
        for (size_t index = 0; const pugi::xml_node annotation : tier.children("ANNOTATION")) {
            if (const auto filling = fillings.find({place, index++}); filling != fillings.end()) {
                annotation.first_child().child("ANNOTATION_VALUE").text() =
                    printable(filling->second.text()).c_str();
            }
        }
        ++place;
    }
    pugi::xml_node header = root.child("HEADER");
    const fs::path from = fs::path(transcript.segmentedIn).parent_path();
    for (const pugi::xml_node link : header.children("MEDIA_DESCRIPTOR")) {
        if (pugi::xml_attribute url = link.attribute("RELATIVE_MEDIA_URL");
            !url.empty() && !transcript.exportFolder.empty()) {
            url = relativeMediaUrl((from / url.value()).lexically_normal(), transcript.exportFolder).c_str();
        }
    }
    pugi::xml_node property = header.append_child("PROPERTY");
    property.append_attribute("NAME") = kUncheckedName;
    property.text() = marksOfFilling(transcript).c_str();
    return spellXml(document);
}

/// Walks the file's quoted strings. An interval tier has its class, its name, and then one for each interval.
std::string filledTextGrid(const SegmentedFile& file, const Fillings& fillings) {
    const std::string& text = file.text;
    std::string filled;
    size_t done = 0;
    size_t tiers = 0;
    size_t stringsLeft = 0;
    for (size_t open = text.find_first_of("\"!"); open < text.size();) {
        size_t close = text.find(text[open] == '!' ? '\n' : '"', open + 1);
        while (text[open] == '"' && close < text.size() - 1 && text[close + 1] == '"') {
            close = text.find('"', close + 2);
        }
        if (text[open] == '"' && stringsLeft > 0) {
            const size_t interval = file.document.tiers[tiers - 1].intervals.size() - stringsLeft--;
            if (const auto filling = fillings.find({tiers - 1, interval}); filling != fillings.end()) {
                filled.append(text, done, open - done) += praatString(printable(filling->second.text()));
                done = close + 1;
            }
        } else if (text.compare(open, close - open, "\"IntervalTier") == 0 &&
                   tiers < file.document.tiers.size()) {
            stringsLeft = file.document.tiers[tiers++].intervals.size() + 1;
        }
        open = close == std::string::npos ? close : text.find_first_of("\"!", close + 1);
    }
    return filled.append(text, done);
}

}  // namespace

bool isSegmentedFileName(const fs::path& file) {
    return extensionOf(file.native()) == ".eaf" || extensionOf(file.native()) == ".textgrid";
}

fs::path recordingOfSegments(const fs::path& file) {
    const fs::path folder = fs::absolute(file).parent_path();
    for (const data::LinkedMedia& link : SegmentedFile(file).document.media) {
        for (const std::string& path : link.paths) {
            if (std::error_code hidden; fs::is_regular_file(folder / path, hidden)) {
                return (folder / path).lexically_normal();
            }
        }
    }
    for (const std::string& name : namesIn(folder).files) {
        if (data::isAudioName(name) && fs::path(name).stem() == file.stem()) {
            return folder / name;
        }
    }
    throw InputError("the recording of {} was not found; put it beside it, named like {}.wav",
                     printable(file.native()), printable(file.stem().native()));
}

std::vector<Utterance> readSegments(const fs::path& file) {
    std::vector<Utterance> utterances;
    std::ranges::transform(SegmentedFile(file).segments(), std::back_inserter(utterances),
                           &Segment::utterance);
    if (utterances.empty()) {
        throw InputError("{} has no empty segments to fill in; name its recording instead",
                         printable(file.native()));
    }
    return utterances;
}

std::string fillSegments(const TimedTranscript& transcript) {
    const SegmentedFile file(transcript.segmentedIn);
    const Fillings fillings = fillingsOf(file, transcript);
    return file.isElan ? filledElan(file, fillings, transcript) : filledTextGrid(file, fillings);
}

std::string marksOfFilling(const TimedTranscript& transcript) {
    std::vector<Utterance> lines;
    for (const auto& [place, filling] : fillingsOf(SegmentedFile(transcript.segmentedIn), transcript)) {
        lines.push_back(filling);
    }
    return uncheckedMarksOf(lines);
}

}  // namespace wavtune::eval
