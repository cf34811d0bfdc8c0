#include "core/eval/report/html.h"

#include <algorithm>

#include <fmt/format.h>
#include <openssl/evp.h>
#include <sndfile.hh>

#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/base/unicode.h"
#include "core/speech/audio/audio.h"
#include "core/train/run/ledger.h"

namespace wavtune::eval {
namespace {

constexpr const char* kReportStyle = R"(
:root { color-scheme: light dark; --page: #f4f4f5; --card: #fff; --line: #e2e2e6; --text: #18181b; --muted: #63636b;
  --c0: #2563eb; --c1: #c2570c; --c2: #15803d; --c3: #9333ea; --bad: #c81e1e; }
@media (prefers-color-scheme: dark) { :root { --page: #18181b; --card: #242428; --line: #3a3a40; --text: #ececee;
  --muted: #a1a1aa; --c0: #7aa7ff; --c1: #fb923c; --c2: #4ade80; --c3: #c9a0ff; --bad: #ff8585; } }
body { background: var(--page); color: var(--text); font: 15px/1.45 system-ui, sans-serif; margin: 0 auto;
  max-width: 1120px; padding: 24px 16px; }
h1 { margin: 0; overflow-wrap: anywhere; } h2 { margin: 28px 0 10px; } h3 { font-size: 1em; margin: 0 0 6px; }
p { margin: 6px 0 0; overflow-wrap: anywhere; } .muted, th, summary { color: var(--muted); font-weight: normal; }
.cards { display: grid; gap: 12px; grid-template-columns: repeat(auto-fit, minmax(min(100%, 480px), 1fr)); }
.flow { columns: 480px; gap: 12px; } .flow section { break-inside: avoid; margin-bottom: 12px; }
section { background: var(--card); border: 1px solid var(--line); border-radius: 8px; overflow-x: auto;
  padding: 12px 14px; }
table { border-collapse: collapse; width: 100%; }
td, th { border-top: 1px solid var(--line); overflow-wrap: anywhere; padding: 3px 6px; text-align: start; }
tr:first-child > * { border-top: 0; }
.number { font-variant-numeric: tabular-nums; text-align: right; overflow-wrap: normal; }
td:first-child { min-width: 9ch; }
svg { display: block; width: 100%; } svg text { fill: var(--muted); font-size: 12px; } svg line { stroke: var(--line); }
polyline { fill: none; stroke: currentColor; stroke-linejoin: round; stroke-width: 1.8; } circle { fill: currentColor; }
.c0 { color: var(--c0); } .c1 { color: var(--c1); } .c2 { color: var(--c2); } .c3 { color: var(--c3); }
.clip th { vertical-align: top; white-space: nowrap; width: 1px; }
mark { background: none; color: inherit; text-decoration: underline 2px; text-underline-offset: 3px; }
.said mark { color: var(--c2); } .heard mark { color: var(--bad); }
audio { height: 36px; margin-top: 6px; width: 100%; } summary { cursor: pointer; margin: 12px 0; }
)";

constexpr double kPlotLeft = 48;
constexpr double kPlotRight = 490;
constexpr double kPlotTop = 10;
constexpr double kPlotBottom = 200;
constexpr size_t kMaxDottedPoints = 40;

/// An axis from zero to a round number.
struct PlotAxis {
    double step = 1;
    int ticks = 1;

    PlotAxis(double highest, double minStep) {
        const double rough = std::max(highest / 5, minStep);
        const double power = std::pow(10, std::floor(std::log10(rough)));
        step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
        ticks = std::max(1, static_cast<int>(std::ceil(highest / step)));
    }

    double place(double value, double from, double to) const {
        return from + (to - from) * value / (step * ticks);
    }
};

std::string svgOfAxes(const PlotAxis& steps, const PlotAxis& values) {
    std::string svg;
    for (int tick = 0; tick <= values.ticks; ++tick) {
        svg += fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)"
                           R"(<text x="{0}" y="{2:.1f}" dx="-6" dy="4" text-anchor="end">{3:g}</text>)",
                           kPlotLeft, kPlotRight, values.place(tick * values.step, kPlotBottom, kPlotTop),
                           tick * values.step);
    }
    for (int tick = 0; tick <= steps.ticks; ++tick) {
        svg += fmt::format(R"(<text x="{:.1f}" y="{}" dy="18" text-anchor="middle">{:.0f}</text>)",
                           steps.place(tick * steps.step, kPlotLeft, kPlotRight), kPlotBottom,
                           tick * steps.step);
    }
    return svg;
}

std::string svgOfCurve(const train::Series& curve, const PlotAxis& steps, const PlotAxis& values) {
    std::string points;
    std::string dots;
    for (size_t i = 0; i < curve.x.size(); ++i) {
        const double x = steps.place(curve.x[i], kPlotLeft, kPlotRight);
        const double y = values.place(curve.y[i], kPlotBottom, kPlotTop);
        points += fmt::format("{:.1f},{:.1f} ", x, y);
        if (curve.x.size() <= kMaxDottedPoints) {
            dots += fmt::format(
                R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>step {:.0f}: {:.4g}</title></circle>)", x, y,
                curve.x[i], curve.y[i]);
        }
    }
    return fmt::format(R"(<polyline points="{}"/>{})", points, dots);
}

std::string encodedAsMp3(std::span<const float> samples) {
    const TemporaryFolder folder;
    const fs::path file = fs::path(folder.path()) / "clip.mp3";
    {
        SndfileHandle sound(file.c_str(), SFM_WRITE, SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, 1,
                            speech::kSampleRate);
        if (sound.write(samples.data(), std::ssize(samples)) != std::ssize(samples)) {
            throw std::runtime_error(fmt::format("cannot write {}: {}", file.string(), sound.strError()));
        }
    }
    return readFile(file, 64 * kMiB);
}

}  // namespace

std::string escapedHtml(std::string_view text) {
    std::string html;
    for (const char byte : printable(toUtf8(toCodePoints(text)))) {
        if (std::string_view("&<>\"'").find(byte) == std::string_view::npos) {
            html += byte;
        } else {
            html += fmt::format("&#{};", static_cast<int>(byte));
        }
    }
    return html;
}

std::string htmlOf(const Figures& figures) {
    const auto rowOf = [&figures](const std::vector<std::string>& cells, const char* tag) {
        std::string row;
        for (size_t column = 0; column < cells.size(); ++column) {
            row +=
                fmt::format(column < figures.textColumns ? fmt::runtime("<{0}><bdi>{1}</bdi></{0}>")
                                                         : fmt::runtime(R"(<{0} class="number">{1}</{0}>)"),
                            tag, escapedHtml(cells[column]));
        }
        return cells.empty() ? row : "<tr>" + row + "</tr>\n";
    };
    std::string rows = rowOf(figures.header, "th");
    for (const std::vector<std::string>& cells : figures.rows) {
        rows += rowOf(cells, "td");
    }
    return fmt::format("<section><h3>{}</h3><table>\n{}</table><p class=\"muted\">{}</p></section>\n",
                       escapedHtml(figures.title), rows, escapedHtml(figures.note));
}

std::string htmlPlot(const std::string& title, const std::vector<NamedSeries>& curves) {
    std::vector<NamedSeries> shown;
    double lastStep = 0;
    double highest = 0;
    for (const auto& [name, points] : curves) {
        train::Series finite;
        for (size_t i = 0; i < points.x.size(); ++i) {
            if (std::isfinite(points.y[i])) {
                finite.add(points.x[i], points.y[i]);
                lastStep = std::max(lastStep, points.x[i]);
                highest = std::max(highest, points.y[i]);
            }
        }
        if (!finite.empty()) {
            shown.push_back({name, std::move(finite)});
        }
    }
    if (shown.empty()) {
        return {};
    }
    const PlotAxis steps(lastStep, 1);
    const PlotAxis values(highest, 1e-6);
    std::string svg = svgOfAxes(steps, values);
    std::string legend;
    for (size_t index = 0; index < shown.size(); ++index) {
        svg += fmt::format(R"(<g class="c{}">{}</g>)", index, svgOfCurve(shown[index].points, steps, values));
        legend +=
            fmt::format(R"(<span class="c{}">●</span> {}&emsp;)", index, escapedHtml(shown[index].name));
    }
    return fmt::format(
        R"(<section><h3>{0}</h3><svg viewBox="0 0 516 224" role="img" aria-label="{0}">{1}</svg>)"
        R"(<p class="muted">{2}</p></section>)",
        escapedHtml(title), svg, legend);
}

std::string htmlAudio(std::span<const float> samples, const std::string& name) {
    const std::string bytes = encodedAsMp3(samples);
    std::string base64((bytes.size() + 2) / 3 * 4 + 1, '\0');
    base64.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(base64.data()),
                                  reinterpret_cast<const unsigned char*>(bytes.data()),
                                  static_cast<int>(bytes.size())));
    return fmt::format(R"(<audio controls aria-label="{}" src="data:audio/mpeg;base64,{}"></audio>)",
                       escapedHtml(name), base64);
}

std::string htmlPage(const std::string& title, const std::string& body) {
    return train::withChecksum(fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; media-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="wavtune {}">
<title>{}</title><style>{}</style></head>
<body>
{}</body></html>
)",
                                           WAVTUNE_VERSION, escapedHtml(title), kReportStyle, body));
}

}  // namespace wavtune::eval
