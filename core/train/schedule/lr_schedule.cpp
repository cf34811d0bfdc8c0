#include "core/train/schedule/lr_schedule.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include <fmt/format.h>

#include "core/base/error.h"

namespace wavtune::train {
namespace {

/// Maps the number of updates done so far to the next update's learning rate.
using RateFunction = std::function<double(double)>;

/// The tri-stage schedule's warm-up as a share of the run, unless the options give one.
constexpr double kTriStageWarmupRatio = 0.1;

struct Timeline {
    double peak;
    double warmup;  ///< updates
    double total;   ///< updates

    /// Goes from 0 at the end of the warm-up to 1 at the end of the run.
    double progress(double done) const { return (done - warmup) / std::max(1.0, total - warmup); }
};

/// `lr_scheduler_kwargs`. It remembers what a schedule asked for, so that any other key can be refused.
class SchedulerArguments {
public:
    explicit SchedulerArguments(const config::LrSettings& settings)
        : schedule_(settings.type), values_(settings.arguments) {}

    std::optional<double> number(std::string_view key) {
        const Json value = take(key);
        if (!value.is_null() && !(value.is_number() && value >= 0)) {
            refuse(fmt::format("{} must be a number, 0 or more, not {:.80}", key, toLine(value)));
        }
        return value.is_null() ? std::nullopt : std::optional(value.get<double>());
    }

    /// The first of `choices` is the default.
    std::string_view choice(std::string_view key, const std::vector<std::string_view>& choices) {
        const Json value = take(key);
        const auto chosen = std::ranges::find_if(
            choices, [&](std::string_view name) { return value.is_null() || value == name; });
        if (chosen == choices.end()) {
            refuse(fmt::format("{} must be one of {}, not {:.80}", key, fmt::join(choices, ", "),
                               toLine(value)));
        }
        return *chosen;
    }

    void requireAllTaken() const {
        for (const auto& [key, value] : values_.items()) {
            if (std::ranges::count(taken_, key) == 0) {
                refuse(fmt::format("there is no setting {:.80}; it has {}", key,
                                   taken_.empty() ? "none" : fmt::to_string(fmt::join(taken_, ", "))));
            }
        }
    }

    [[noreturn]] void refuse(const std::string& reason) const {
        throw InputError("--lr_scheduler_kwargs for --lr_scheduler_type {}: {}", schedule_, reason);
    }

private:
    Json take(std::string_view key) {
        taken_.push_back(key);
        return values_.value(std::string(key), Json());
    }

    std::string schedule_;
    Json values_;
    std::vector<std::string_view> taken_;
};

/// Falls from 1 at phase 0 to 0 at phase 1, and then rises again.
double halfCosine(double phase) {
    return (1 + std::cos(std::numbers::pi * phase)) / 2;
}

/// Applies HF's linear warm-up, whose first update has rate 0. After it, the rate is the peak times `share`.
RateFunction afterLinearWarmup(Timeline timeline, const RateFunction& share) {
    return [=](double done) {
        return timeline.peak * (done < timeline.warmup ? done / timeline.warmup : std::max(0.0, share(done)));
    };
}

RateFunction linearSchedule(Timeline timeline, SchedulerArguments& /*arguments*/) {
    return afterLinearWarmup(timeline, [=](double done) { return 1 - timeline.progress(done); });
}

RateFunction constantSchedule(Timeline timeline, SchedulerArguments& /*arguments*/) {
    return afterLinearWarmup(timeline, [](double /*done*/) { return 1.0; });
}

RateFunction cosineSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double cycles = arguments.number("num_cycles").value_or(0.5);
    return afterLinearWarmup(timeline,
                             [=](double done) { return halfCosine(2 * cycles * timeline.progress(done)); });
}

RateFunction cosineWithRestartsSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double cycles = arguments.number("num_cycles").value_or(1);
    return afterLinearWarmup(
        timeline, [=](double done) { return halfCosine(std::fmod(cycles * timeline.progress(done), 1.0)); });
}

RateFunction polynomialSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double end = arguments.number("lr_end").value_or(1e-7);
    const double power = arguments.number("power").value_or(1);
    return afterLinearWarmup(timeline, [=](double done) {
        const double left = std::pow(std::max(0.0, 1 - timeline.progress(done)), power);
        return timeline.peak > 0 ? left + (1 - left) * end / timeline.peak : 0;
    });
}

RateFunction inverseSqrtSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double timescale =
        std::max(1.0, arguments.number("timescale").value_or(timeline.warmup > 0 ? timeline.warmup : 10'000));
    return afterLinearWarmup(timeline, [=](double done) {
        return 1 / std::sqrt((done - timeline.warmup + timescale) / timescale);
    });
}

/// The lowest rate, as a share of the peak.
double cosineFloor(Timeline timeline, SchedulerArguments& arguments) {
    const std::optional<double> rate = arguments.number("min_lr");
    const std::optional<double> share = arguments.number("min_lr_rate");
    if (rate.has_value() == share.has_value()) {
        arguments.refuse(R"(give either min_lr or min_lr_rate, as in '{"min_lr_rate": 0.1}')");
    }
    return share.value_or(timeline.peak > 0 ? rate.value_or(0) / timeline.peak : 0);
}

RateFunction cosineWithMinLrSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double floor = cosineFloor(timeline, arguments);
    const double cycles = arguments.number("num_cycles").value_or(0.5);
    return afterLinearWarmup(timeline, [=](double done) {
        return std::lerp(floor, 1.0, halfCosine(2 * cycles * timeline.progress(done)));
    });
}

/// This runs one update ahead of cosine_with_min_lr, so the first rate is above 0 and the last is the
/// minimum.
RateFunction cosineWarmupWithMinLrSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const RateFunction cosine = cosineWithMinLrSchedule(timeline, arguments);
    const std::optional<double> start = arguments.number("warmup_lr_rate");
    return [=](double done) {
        return start && done < timeline.warmup
                   ? timeline.peak * std::lerp(*start, 1.0, done / std::max(1.0, timeline.warmup - 1))
                   : cosine(done + 1);
    };
}

RateFunction warmupStableDecaySchedule(Timeline timeline, SchedulerArguments& arguments) {
    const std::optional<double> decay = arguments.number("num_decay_steps");
    if (!decay) {
        arguments.refuse(R"(give num_decay_steps, as in '{"num_decay_steps": 1000}')");
    }
    const double decayStart =
        timeline.warmup +
        arguments.number("num_stable_steps").value_or(timeline.total - timeline.warmup - *decay);
    const std::string_view warmupType = arguments.choice("warmup_type", {"linear", "cosine", "1-sqrt"});
    const std::string_view decayType = arguments.choice("decay_type", {"cosine", "linear", "1-sqrt"});
    const double floor = arguments.number("min_lr_ratio").value_or(0);
    const double cycles = arguments.number("num_cycles").value_or(0.5);
    const auto falling = [](std::string_view shape, double part, double halfWaves) {
        return shape == "linear"   ? 1 - part
               : shape == "cosine" ? halfCosine(halfWaves * part)
                                   : 1 - std::sqrt(part);
    };
    return [=](double done) {
        const double height = done < timeline.warmup ? falling(warmupType, 1 - done / timeline.warmup, 1)
                              : done < decayStart    ? 1
                              : done < decayStart + *decay
                                  ? falling(decayType, (done - decayStart) / *decay, 2 * cycles)
                                  : 0;
        return timeline.peak * std::lerp(floor, 1.0, height);
    };
}

RateFunction triStageSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double start = arguments.number("init_lr_scale").value_or(0.01);
    const double end = arguments.number("final_lr_scale").value_or(0.05);
    const double decayStart =
        timeline.warmup + std::floor(timeline.total * arguments.number("hold_ratio").value_or(0.4));
    return [=](double done) {
        const double decayProgress =
            std::max(0.0, done - decayStart) / std::max(1.0, timeline.total - decayStart);
        return timeline.peak * (done < timeline.warmup ? std::lerp(start, 1.0, done / timeline.warmup)
                                                       : std::pow(end, decayProgress));
    };
}

/// DeepSpeed counts from -1, so its first two updates both have the warm-up's lowest rate. `schedule` gets
/// that count, and the warm-up's progress from 0 to 1.
RateFunction deepSpeedSchedule(Timeline timeline, SchedulerArguments& arguments,
                               const std::function<double(double count, double warmupProgress)>& schedule) {
    const bool isLogarithmic = arguments.choice("warmup_type", {"log", "linear"}) == "log";
    return [=](double done) {
        const double count = std::max(0.0, done - 1);
        const double warmupProgress =
            isLogarithmic ? std::log(count + 1) / std::log(timeline.warmup) : count / timeline.warmup;
        return schedule(done - 1, warmupProgress);
    };
}

RateFunction warmupLrSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double minLr = arguments.number("warmup_min_lr").value_or(0);
    return deepSpeedSchedule(timeline, arguments, [=](double count, double warmupProgress) {
        return std::lerp(minLr, timeline.peak, count < timeline.warmup ? warmupProgress : 1);
    });
}

RateFunction warmupDecayLrSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double minLr = arguments.number("warmup_min_lr").value_or(0);
    timeline.total = arguments.number("total_num_steps").value_or(timeline.total);
    return deepSpeedSchedule(timeline, arguments, [=](double count, double warmupProgress) {
        const double left =
            std::max(0.0, timeline.total - count) / std::max(1.0, timeline.total - timeline.warmup);
        return std::lerp(minLr, timeline.peak, count < timeline.warmup ? warmupProgress : left);
    });
}

RateFunction warmupCosineLrSchedule(Timeline timeline, SchedulerArguments& arguments) {
    const double start = arguments.number("warmup_min_ratio").value_or(0);
    const double end = arguments.number("cos_min_ratio").value_or(1e-4);
    timeline.total = arguments.number("total_num_steps").value_or(timeline.total);
    return deepSpeedSchedule(timeline, arguments, [=](double count, double warmupProgress) {
        const double share =
            count < timeline.warmup
                ? std::lerp(start, 1.0, warmupProgress)
                : std::lerp(end, 1.0, halfCosine(std::min(1.0, timeline.progress(count + 1))));
        return count < 0 ? 0 : timeline.peak * share;
    });
}

int64_t warmupStepsOf(const config::LrSettings& settings, double totalSteps) {
    const std::string& schedule = settings.type;
    const double steps = settings.warmupSteps;
    const double share = steps > 0 ? steps : settings.warmupRatio;
    const auto asked = static_cast<int64_t>(steps >= 1 ? steps : std::ceil(share * totalSteps));
    if (schedule == "tri_stage" && asked == 0) {
        return static_cast<int64_t>(kTriStageWarmupRatio * totalSteps);
    }
    // DeepSpeed's logarithm needs two updates.
    return schedule == "constant" ? 0 : schedule.starts_with("Warmup") ? std::max<int64_t>(2, asked) : asked;
}

}  // namespace

LrSchedule::LrSchedule(const config::LrSettings& settings, int64_t totalSteps)
    : warmupSteps_(warmupStepsOf(settings, static_cast<double>(totalSteps))) {
    static const std::map<std::string, RateFunction (*)(Timeline, SchedulerArguments&)> kSchedules = {
        {"linear", linearSchedule},
        {"cosine", cosineSchedule},
        {"cosine_with_restarts", cosineWithRestartsSchedule},
        {"polynomial", polynomialSchedule},
        {"constant", constantSchedule},
        {"constant_with_warmup", constantSchedule},
        {"inverse_sqrt", inverseSqrtSchedule},
        {"cosine_with_min_lr", cosineWithMinLrSchedule},
        {"cosine_warmup_with_min_lr", cosineWarmupWithMinLrSchedule},
        {"warmup_stable_decay", warmupStableDecaySchedule},
        {"tri_stage", triStageSchedule},
        {"WarmupLR", warmupLrSchedule},
        {"WarmupDecayLR", warmupDecayLrSchedule},
        {"WarmupCosineLR", warmupCosineLrSchedule},
    };
    SchedulerArguments arguments(settings);
    rate_ = kSchedules.at(settings.type)(
        {settings.peak, static_cast<double>(warmupSteps_), static_cast<double>(totalSteps)}, arguments);
    arguments.requireAllTaken();
}

}  // namespace wavtune::train
