#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/annotation/annotation.h"

namespace wavtune::data {
namespace {

constexpr std::string_view kCueArrow = "-->";

/// "01:02:03,450" or "02:03.450"
std::optional<double> secondsOnClock(std::string_view written) {
    std::string clock(written);
    std::ranges::replace(clock, ',', '.');
    const auto colons = std::ranges::count(clock, ':');
    double seconds = 0;
    const char* end = clock.data() + clock.size();
    for (const char* place = clock.data();; ++place) {
        double part = 0;
        const auto parsed = std::from_chars(place, end, part, std::chars_format::fixed);
        place = parsed.ptr;
        seconds = seconds * 60 + part;
        if (parsed.ec != std::errc() || part < 0 || !std::isfinite(seconds) ||
            (place != end && *place != ':')) {
            return std::nullopt;
        }
        if (place == end) {
            return colons == 1 || colons == 2 ? std::optional(seconds) : std::nullopt;
        }
    }
}

std::optional<Interval> timesOfCue(std::string_view line) {
    const size_t arrow = line.find(kCueArrow);
    if (arrow == std::string_view::npos) {
        return std::nullopt;
    }
    const std::string_view after = trimmed(line.substr(arrow + kCueArrow.size()));
    const auto start = secondsOnClock(trimmed(line.substr(0, arrow)));
    const auto end = secondsOnClock(after.substr(0, after.find_first_of(" \t")));  // Settings may follow.
    return start && end ? std::optional(Interval{*start, *end}) : std::nullopt;
}

/// Drops `<i>` and `{\an8}`, spells out `&amp;`, and takes a speaker from `<v Ama>`.
std::string withoutMarkup(std::string_view line, std::string& speaker) {
    constexpr size_t kLongestTag = 256;
    constexpr std::pair<std::string_view, std::string_view> kEntities[] = {
        {"&amp;", "&"},  {"&lt;", "<"},  {"&gt;", ">"}, {"&nbsp;", " "}, {"&quot;", "\""},
        {"&apos;", "'"}, {"&#39;", "'"}, {"&lrm;", ""}, {"&rlm;", ""}};
    std::string text;
    while (!line.empty()) {
        const bool opensTag = (line.starts_with('<') && !line.starts_with("< ")) || line.starts_with("{\\");
        const size_t close = opensTag ? line.substr(0, kLongestTag).find(line.front() == '<' ? '>' : '}')
                                      : std::string_view::npos;
        const auto* entity = std::ranges::find_if(
            kEntities, [line](const auto& each) { return line.starts_with(each.first); });
        if (close != std::string_view::npos) {
            if (const size_t space = line.substr(0, close).find(' ');
                (line.starts_with("<v ") || line.starts_with("<v.")) && space != std::string_view::npos) {
                speaker = onOneLine(line.substr(space, close - space));
            }
            line.remove_prefix(close + 1);
        } else if (entity != std::end(kEntities)) {
            text += entity->second;
            line.remove_prefix(entity->first.size());
        } else {
            text += line.front();
            line.remove_prefix(1);
        }
    }
    return onOneLine(text);
}

bool isCueNumber(std::string_view line) {
    return line.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::vector<Tier> parseSubtitles(std::string_view text, const fs::path& file) {
    std::vector<std::pair<std::string_view, int64_t>> lines;
    for (LineReader reader(text, file); reader.next();) {
        lines.emplace_back(trimmed(reader.line()), reader.number());
    }
    const bool isVtt = !lines.empty() && lines.front().first.starts_with("WEBVTT");
    // Automatic captions scroll: each cue repeats the line that the one before it brought.
    const bool scrolls = isVtt && text.find("><c>") != std::string_view::npos;
    Tier tier{"subtitles"};
    bool isInCue = false;
    std::string lastLine;
    for (size_t i = 0; i < lines.size(); ++i) {
        const auto [line, number] = lines[i];
        const bool startsBlock = i == 0 || lines[i - 1].second + 1 < number;
        if (std::optional<Interval> cue = timesOfCue(line)) {
            cue->line = number;
            tier.intervals.push_back(*cue);
            isInCue = true;
        } else if (line.find(kCueArrow) != std::string_view::npos && line.find(':') < line.find(kCueArrow) &&
                   isCueNumber(line.substr(0, 1))) {
            throw InputError("{} line {} has the times '{:.60}'; write them as 00:01:02,500 --> 00:01:04,000",
                             file.string(), number, printable(line));
        } else if (isVtt && startsBlock &&
                   (line.starts_with("NOTE") || line.starts_with("STYLE") || line.starts_with("REGION"))) {
            isInCue = false;
        } else if (const bool namesCue =
                       i + 1 < lines.size() && timesOfCue(lines[i + 1].first) &&
                       (isVtt ? startsBlock && lines[i + 1].second == number + 1 : isCueNumber(line));
                   isInCue && !namesCue) {
            Interval& current = tier.intervals.back();
            std::string words = withoutMarkup(line, current.speaker);
            if (!words.empty() && !(scrolls && current.text.empty() && words == lastLine)) {
                current.text.append(current.text.empty() ? "" : " ").append(words);
                lastLine = std::move(words);
            }
        }
    }
    if (tier.intervals.empty() && !isVtt && !lines.empty()) {
        throw InputError("{} has no cues; each needs a line such as 00:01:02,500 --> 00:01:04,000",
                         file.string());
    }
    return {std::move(tier)};
}

}  // namespace wavtune::data
