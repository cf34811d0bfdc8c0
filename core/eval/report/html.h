#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/eval/report/figures.h"
#include "core/train/run/series.h"

namespace wavtune::eval {

/// Escapes any text for use between tags or in a quoted attribute.
std::string escapedHtml(std::string_view text);

/// A card with the table.
std::string htmlOf(const Figures& figures);

struct NamedSeries {
    std::string name;
    train::Series points;
};

/// A card with up to four curves over the steps, as SVG. Empty if no curve has a finite point.
std::string htmlPlot(const std::string& title, const std::vector<NamedSeries>& curves);

/// A player that holds the samples, which are at kSampleRate, as MP3.
std::string htmlAudio(std::span<const float> samples, const std::string& name);

/// A whole page, which runs no script and loads nothing.
std::string htmlPage(const std::string& title, const std::string& body);

}  // namespace wavtune::eval
