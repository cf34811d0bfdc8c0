#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <unordered_map>

#include <pugixml.hpp>

#include "core/base/error.h"
#include "core/base/unicode.h"
#include "core/data/annotation/annotation.h"
#include "core/data/clips/audio_paths.h"

namespace wavtune::data {
namespace {

constexpr int kMaxReferenceChain = 64;

/// ELAN escapes some URLs and not others, so both readings are offered.
void addPathsOfUrl(std::string_view url, std::vector<std::string>& paths) {
    url.remove_prefix(url.starts_with("file://") ? 7 : url.starts_with("file:") ? 5 : 0);
    std::string unescaped = withoutPercentCodes(url);
    std::ranges::replace(unescaped, '\\', '/');
    if (!url.empty()) {
        paths.push_back(unescaped);
    }
    if (unescaped != url) {
        paths.emplace_back(url);
    }
}

std::optional<double> secondsOfAttribute(pugi::xml_attribute milliseconds) {
    const std::string_view text = milliseconds.value();
    int64_t value = 0;
    const bool isNumber = std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
    return isNumber && value >= 0 ? std::optional(static_cast<double>(value) / 1000) : std::nullopt;
}

std::vector<LinkedMedia> mediaOfHeader(pugi::xml_node header) {
    std::vector<LinkedMedia> media;
    for (const bool wantsSound : {true, false}) {
        for (const pugi::xml_node link : header.children("MEDIA_DESCRIPTOR")) {
            if (std::string_view(link.attribute("MIME_TYPE").value()).starts_with("audio") == wantsSound) {
                media.push_back({.origin = secondsOfAttribute(link.attribute("TIME_ORIGIN")).value_or(0)});
                addPathsOfUrl(link.attribute("RELATIVE_MEDIA_URL").value(), media.back().paths);
                addPathsOfUrl(link.attribute("MEDIA_URL").value(), media.back().paths);
            }
        }
    }
    return media;
}

class ElanReader {
public:
    ElanReader(std::string_view text, const fs::path& file) : file_(file) {
        for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1)) {
            lineEnds_.push_back(static_cast<ptrdiff_t>(end));
        }
        const pugi::xml_parse_result parsed =
            xml_.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
        root_ = xml_.child("ANNOTATION_DOCUMENT");
        if (!parsed || !root_) {
            throw InputError(
                "{} is not an ELAN file, or is damaged at line {}; open it in ELAN and save it again",
                file.string(), lineAt(parsed.offset));
        }
        for (const pugi::xml_node slot : root_.child("TIME_ORDER").children("TIME_SLOT")) {
            times_[slot.attribute("TIME_SLOT_ID").value()] = secondsOfAttribute(slot.attribute("TIME_VALUE"));
        }
        for (const pugi::xml_node type : root_.children("LINGUISTIC_TYPE")) {
            if (!type.attribute("CONTROLLED_VOCABULARY_REF").empty()) {
                closedTypes_.insert(type.attribute("LINGUISTIC_TYPE_ID").value());
            }
        }
        for (const pugi::xml_node tier : root_.children("TIER")) {
            for (const pugi::xml_node wrapper : tier.children("ANNOTATION")) {
                annotations_[wrapper.first_child().attribute("ANNOTATION_ID").value()] =
                    wrapper.first_child();
            }
        }
    }

    ElanDocument read() const {
        ElanDocument document{.media = mediaOfHeader(root_.child("HEADER"))};
        for (const pugi::xml_node tier : root_.children("TIER")) {
            if (document.tiers.size() == kMaxTiers) {
                throw InputError("{} has more than the limit of {} tiers", file_.string(), kMaxTiers);
            }
            const char* type = tier.attribute("LINGUISTIC_TYPE_REF").value();
            document.tiers.push_back({onOneLine(tier.attribute("TIER_ID").value()),
                                      onOneLine(tier.attribute("PARTICIPANT").value()), intervalsOf(tier),
                                      type, !tier.attribute("PARENT_REF").empty(),
                                      closedTypes_.contains(type)});
        }
        return document;
    }

private:
    int64_t lineAt(ptrdiff_t offset) const {
        return std::ranges::lower_bound(lineEnds_, offset) - lineEnds_.begin() + 1;
    }

    /// The annotation whose times it shares: itself, or the one at the end of its references.
    pugi::xml_node anchorOf(pugi::xml_node annotation) const {
        pugi::xml_node anchor = annotation;
        for (int followed = 0; std::string_view(anchor.name()) == "REF_ANNOTATION"; ++followed) {
            const auto parent = annotations_.find(anchor.attribute("ANNOTATION_REF").value());
            if (parent == annotations_.end() || followed == kMaxReferenceChain) {
                throw InputError(
                    "{} line {} refers to no annotation with times within {} steps; open it in ELAN and save "
                    "it again",
                    file_.string(), lineAt(annotation.offset_debug()), kMaxReferenceChain);
            }
            anchor = parent->second;
        }
        return anchor;
    }

    std::optional<double> timeOf(pugi::xml_node anchor, const char* slot) const {
        const auto found = times_.find(anchor.attribute(slot).value());
        return found != times_.end() ? found->second : std::nullopt;
    }

    std::vector<Interval> intervalsOf(pugi::xml_node tier) const {
        std::vector<Interval> intervals;
        pugi::xml_node lastAnchor;
        bool lastIsOpen = false;
        for (const pugi::xml_node wrapper : tier.children("ANNOTATION")) {
            const pugi::xml_node anchor = anchorOf(wrapper.first_child());
            const std::optional<double> start = timeOf(anchor, "TIME_SLOT_REF1");
            const std::optional<double> end = timeOf(anchor, "TIME_SLOT_REF2");
            if (intervals.empty() || (anchor != lastAnchor && (start || !lastIsOpen))) {
                intervals.push_back({.start = start.value_or(-1), .line = lineAt(wrapper.offset_debug())});
            }
            Interval& interval = intervals.back();
            interval.end = end.value_or(-1);
            interval.text.append(" ").append(wrapper.first_child().child_value("ANNOTATION_VALUE"));
            lastAnchor = anchor;
            lastIsOpen = !end;
        }
        for (Interval& interval : intervals) {
            interval.text = onOneLine(interval.text);
        }
        return intervals;
    }

    const fs::path& file_;
    std::vector<ptrdiff_t> lineEnds_;
    pugi::xml_document xml_;
    pugi::xml_node root_;
    std::unordered_map<std::string_view, std::optional<double>> times_;
    std::unordered_map<std::string_view, pugi::xml_node> annotations_;
    std::set<std::string_view> closedTypes_;
};

}  // namespace

ElanDocument parseElan(std::string_view text, const fs::path& file) {
    return ElanReader(text, file).read();
}

}  // namespace wavtune::data
