#pragma once

#include <cmath>

#include <fmt/format.h>

#include <QString>

#include "core/data/annotation/annotation.h"
#include "tests/support/layers.h"

namespace wavtune::test {

inline std::string asTextGrid(const std::vector<Tier>& tiers, bool isLong) {
    std::string text = "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n";
    const auto put = [&](const std::string& label, const auto& value) {
        text += fmt::format("{}{}\n", isLong ? label : "", value);
    };
    const auto quoted = [](const std::string& words) {
        return '"' + QString::fromStdString(words).replace('"', "\"\"").toStdString() + '"';
    };
    put("xmin = ", 0);
    put("xmax = ", 9999);
    put("tiers? ", "<exists>");
    put("size = ", tiers.size());
    for (const Tier& tier : tiers) {
        put("item [1]:\n    class = ", "\"IntervalTier\"");
        put("    name = ", quoted(tier.name));
        put("    xmin = ", 0);
        put("    xmax = ", 9999);
        put("    intervals: size = ", tier.intervals.size());
        for (const Interval& interval : tier.intervals) {
            put("    intervals [12]:\n        xmin = ", interval.start);
            put("        xmax = ", interval.end);
            put("        text = ", quoted(interval.text));
        }
    }
    return text;
}

inline std::string withEntities(const std::string& text) {
    return QString::fromStdString(text).toHtmlEscaped().toStdString();
}

inline std::string asElan(const std::vector<Tier>& tiers) {
    std::string slotList;
    std::string body;
    int id = 0;
    for (const Tier& tier : tiers) {
        body += fmt::format("<TIER TIER_ID=\"{}\">\n", withEntities(tier.name));
        for (const Interval& interval : tier.intervals) {
            slotList += fmt::format(
                R"(<TIME_SLOT TIME_SLOT_ID="s{0}" TIME_VALUE="{1}"/><TIME_SLOT TIME_SLOT_ID="e{0}" TIME_VALUE="{2}"/>)",
                ++id, std::llround(interval.start * 1000), std::llround(interval.end * 1000));
            body += fmt::format(
                R"(<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{0}" TIME_SLOT_REF1="s{0}" TIME_SLOT_REF2="e{0}">)"
                "<ANNOTATION_VALUE>{1}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>\n",
                id, withEntities(interval.text));
        }
        body += "</TIER>\n";
    }
    return "<ANNOTATION_DOCUMENT><TIME_ORDER>" + slotList + "</TIME_ORDER>\n" + body +
           "</ANNOTATION_DOCUMENT>\n";
}

inline std::string asSubtitles(const Tier& tier, bool isVtt) {
    const auto clock = [isVtt](double seconds) {
        const int64_t total = std::llround(seconds * 1000);
        return fmt::format("{:02}:{:02}:{:02}{}{:03}", total / 3600000, total / 60000 % 60, total / 1000 % 60,
                           isVtt ? '.' : ',', total % 1000);
    };
    std::string text = isVtt ? "WEBVTT\n\n" : "";
    int number = 0;
    for (const Interval& cue : tier.intervals) {
        text += fmt::format("{}\n{} --> {}\n{}\n\n", ++number, clock(cue.start), clock(cue.end),
                            withEntities(cue.text));
    }
    return text;
}

}  // namespace wavtune::test
