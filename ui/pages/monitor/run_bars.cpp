#include "ui/pages/monitor/run_bars.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/base/format.h"
#include "core/train/run/event_format.h"
#include "ui/widgets/curve.h"

namespace wavtune {
namespace {

constexpr size_t kRecentSteps = 50;

QString memoryAmountText(int64_t bytes) {
    return QString::fromStdString(formatBytes(bytes));
}

std::span<const train::MemoryEvent> recentStepsOf(const std::vector<train::MemoryEvent>& steps) {
    return std::span(steps).last(std::min(steps.size(), kRecentSteps));
}

}  // namespace

BarSet RunBars::memory() const {
    BarSet set;
    for (size_t rank = 0; rank < history_.start().devices.size(); ++rank) {
        const std::span<const train::MemoryEvent> steps = recentStepsOf(history_.memory()[rank]);
        const std::optional<train::UsageEvent>& usage = history_.usage()[rank].newest();
        if (steps.empty() && !usage) {
            continue;
        }
        const train::MemoryEvent step = steps.empty() ? train::MemoryEvent() : steps.back();
        const int64_t own = std::max(step.peak, usage ? usage->own : 0);
        const int64_t others = usage ? usage->others : 0;
        const int64_t limit = usage ? usage->limit : step.limit;
        DeviceBar bar{QString::fromStdString(history_.start().devices[rank]), memoryAmountText(own),
                      static_cast<double>(limit)};
        if (limit > 0) {
            bar.amount = tr("%1 of %2").arg(bar.amount, memoryAmountText(limit));
        }
        const auto add = [&bar](const QString& name, const QColor& colour, int64_t bytes) {
            bar.parts.push_back({{colour, name}, static_cast<double>(bytes), memoryAmountText(bytes)});
        };
        if (!steps.empty()) {
            add(tr("weights"), theme_.curve(kWeightsColour), step.weights);
            add(tr("gradients"), theme_.curve(kGradientsColour), step.gradients);
            add(tr("optimizer"), theme_.curve(kOptimizerColour), step.optimizer);
            add(tr("activations"), theme_.curve(kActivationsColour), step.activations);
        }
        if (usage) {
            add(steps.empty() ? tr("this run") : tr("overhead"), theme_.curve(kOverheadColour),
                own - step.peak);
            add(tr("other processes"), theme_.curve(kOthersColour), others);
        }
        // Scaling by the highest recent peak, instead of the newest, keeps the scale steady.
        const int64_t highest =
            steps.empty() ? own : std::max(own, std::ranges::max(steps, {}, &train::MemoryEvent::peak).peak);
        const double used = static_cast<double>(highest) + static_cast<double>(others);
        // Far below the limit, the scale keeps a bar readable without making it look full.
        set.fullScale =
            std::max({set.fullScale, used, limitFitsScale(bar.capacity, used) ? bar.capacity : 4 * used});
        set.bars.push_back(std::move(bar));
    }
    return set;
}

BarSet RunBars::time() const {
    BarSet set;
    for (size_t rank = 0; rank < history_.memory().size(); ++rank) {
        double compute = 0;
        double communication = 0;
        double data = 0;
        for (const train::MemoryEvent& step : recentStepsOf(history_.memory()[rank])) {
            compute += step.computeSeconds;
            communication += step.communicationSeconds;
            data += step.dataSeconds;
        }
        const double total = compute + communication + data;
        if (!std::isfinite(total) || total <= 0) {
            continue;
        }
        const auto part = [total](const QString& name, const QColor& colour, double seconds) {
            return BarPart{
                {colour, name}, seconds / total, QString::number(100 * seconds / total, 'f', 0) + " %"};
        };
        DeviceBar bar{.device = shortDeviceName(history_.start().devices[rank]),
                      .parts = {part(tr("compute"), theme_.curve(2), compute),
                                part(tr("communication"), theme_.curve(1), communication),
                                part(tr("waiting for data"), theme_.curve(4), data)}};
        bar.amount = bar.parts.front().sizeText;
        set.bars.push_back(std::move(bar));
    }
    return set;
}

BarSet RunBars::profile() const {
    const train::ProfileEvent& profile = history_.profile();
    BarSet set{.fullScale = train::secondsOf(profile)};
    if (!std::isfinite(set.fullScale) || set.fullScale <= 0) {
        return {};
    }
    for (const train::TimeShare& share : profile.parts) {
        const QString amount = QString::fromStdString(train::describeShare(share, profile)).simplified();
        set.bars.push_back({.device = QString::fromStdString(share.part),
                            .amount = amount,
                            .parts = {{{theme_.curve(2), tr("mean per update")}, share.seconds, amount}}});
    }
    return set;
}

}  // namespace wavtune
