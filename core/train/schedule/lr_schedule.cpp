#include "core/train/schedule/lr_schedule.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include <fmt/format.h>

#include "core/base/error.h"

namespace wavtune {
namespace {

/// From the updates done so far to the next one's rate.
using RateFunction = std::function<double(double)>;

/// Of a run, unless the options give a warm-up.
constexpr double kTriStageRise = 0.1;

struct CurveFrame {
    double peak;
    double warmup;  ///< updates
    double total;   ///< updates

    /// From 0 at the end of the warm-up to 1 at the end of the run.
    double progress(double done) const { return (done - warmup) / std::max(1.0, total - warmup); }
};

/// `lr_scheduler_kwargs`. It remembers what a schedule asked for, so that any other key can be refused.
class CurveSettings {
public:
    explicit CurveSettings(const Options& options)
        : schedule_(options.text("lr_scheduler_type")),
          values_(options.has("lr_scheduler_kwargs") ? options.value("lr_scheduler_kwargs")
                                                     : Json::object()) {}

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

/// From 1 at 0 down to 0 at 1, and up again.
double halfCosine(double phase) {
    return (1 + std::cos(std::numbers::pi * phase)) / 2;
}

/// HF's usual warm-up, whose first update has rate 0, and then `share` of the peak.
RateFunction afterLinearWarmup(CurveFrame frame, const RateFunction& share) {
    return [=](double done) {
        return frame.peak * (done < frame.warmup ? done / frame.warmup : std::max(0.0, share(done)));
    };
}

RateFunction linearCurve(CurveFrame frame, CurveSettings& /*settings*/) {
    return afterLinearWarmup(frame, [=](double done) { return 1 - frame.progress(done); });
}

RateFunction constantCurve(CurveFrame frame, CurveSettings& /*settings*/) {
    return afterLinearWarmup(frame, [](double /*done*/) { return 1.0; });
}

RateFunction cosineCurve(CurveFrame frame, CurveSettings& settings) {
    const double cycles = settings.number("num_cycles").value_or(0.5);
    return afterLinearWarmup(frame,
                             [=](double done) { return halfCosine(2 * cycles * frame.progress(done)); });
}

RateFunction restartingCurve(CurveFrame frame, CurveSettings& settings) {
    const double cycles = settings.number("num_cycles").value_or(1);
    return afterLinearWarmup(
        frame, [=](double done) { return halfCosine(std::fmod(cycles * frame.progress(done), 1.0)); });
}

RateFunction polynomialCurve(CurveFrame frame, CurveSettings& settings) {
    const double end = settings.number("lr_end").value_or(1e-7);
    const double power = settings.number("power").value_or(1);
    return afterLinearWarmup(frame, [=](double done) {
        const double left = std::pow(std::max(0.0, 1 - frame.progress(done)), power);
        return frame.peak > 0 ? left + (1 - left) * end / frame.peak : 0;
    });
}

RateFunction inverseSqrtCurve(CurveFrame frame, CurveSettings& settings) {
    const double timescale =
        std::max(1.0, settings.number("timescale").value_or(frame.warmup > 0 ? frame.warmup : 10'000));
    return afterLinearWarmup(
        frame, [=](double done) { return 1 / std::sqrt((done - frame.warmup + timescale) / timescale); });
}

/// As a share of the peak.
double cosineFloor(CurveFrame frame, CurveSettings& settings) {
    const std::optional<double> rate = settings.number("min_lr");
    const std::optional<double> share = settings.number("min_lr_rate");
    if (rate.has_value() == share.has_value()) {
        settings.refuse(R"(give either min_lr or min_lr_rate, as in '{"min_lr_rate": 0.1}')");
    }
    return share.value_or(frame.peak > 0 ? rate.value_or(0) / frame.peak : 0);
}

RateFunction flooredCosineCurve(CurveFrame frame, CurveSettings& settings) {
    const double floor = cosineFloor(frame, settings);
    const double cycles = settings.number("num_cycles").value_or(0.5);
    return afterLinearWarmup(frame, [=](double done) {
        return std::lerp(floor, 1.0, halfCosine(2 * cycles * frame.progress(done)));
    });
}

/// One update ahead of the floored cosine, so that the first has a rate and the last reaches the floor.
RateFunction earlyCosineCurve(CurveFrame frame, CurveSettings& settings) {
    const RateFunction cosine = flooredCosineCurve(frame, settings);
    const std::optional<double> start = settings.number("warmup_lr_rate");
    return [=](double done) {
        return start && done < frame.warmup
                   ? frame.peak * std::lerp(*start, 1.0, done / std::max(1.0, frame.warmup - 1))
                   : cosine(done + 1);
    };
}

RateFunction stableThenDecayCurve(CurveFrame frame, CurveSettings& settings) {
    const std::optional<double> decay = settings.number("num_decay_steps");
    if (!decay) {
        settings.refuse(R"(give num_decay_steps, as in '{"num_decay_steps": 1000}')");
    }
    const double decayStart =
        frame.warmup + settings.number("num_stable_steps").value_or(frame.total - frame.warmup - *decay);
    const std::string_view rise = settings.choice("warmup_type", {"linear", "cosine", "1-sqrt"});
    const std::string_view fall = settings.choice("decay_type", {"cosine", "linear", "1-sqrt"});
    const double floor = settings.number("min_lr_ratio").value_or(0);
    const double cycles = settings.number("num_cycles").value_or(0.5);
    const auto falling = [](std::string_view shape, double part, double halfWaves) {
        return shape == "linear"   ? 1 - part
               : shape == "cosine" ? halfCosine(halfWaves * part)
                                   : 1 - std::sqrt(part);
    };
    return [=](double done) {
        const double height = done < frame.warmup ? falling(rise, 1 - done / frame.warmup, 1)
                              : done < decayStart ? 1
                              : done < decayStart + *decay
                                  ? falling(fall, (done - decayStart) / *decay, 2 * cycles)
                                  : 0;
        return frame.peak * std::lerp(floor, 1.0, height);
    };
}

RateFunction triStageCurve(CurveFrame frame, CurveSettings& settings) {
    const double start = settings.number("init_lr_scale").value_or(0.01);
    const double end = settings.number("final_lr_scale").value_or(0.05);
    const double decayStart =
        frame.warmup + std::floor(frame.total * settings.number("hold_ratio").value_or(0.4));
    return [=](double done) {
        const double fallen = std::max(0.0, done - decayStart) / std::max(1.0, frame.total - decayStart);
        return frame.peak *
               (done < frame.warmup ? std::lerp(start, 1.0, done / frame.warmup) : std::pow(end, fallen));
    };
}

/// DeepSpeed counts from -1, so its first two updates are both at the foot of the warm-up. `curve` gets that
/// count, and how far up the warm-up it is.
RateFunction deepSpeedCurve(CurveFrame frame, CurveSettings& settings,
                            const std::function<double(double count, double risen)>& curve) {
    const bool isLogarithmic = settings.choice("warmup_type", {"log", "linear"}) == "log";
    return [=](double done) {
        const double count = std::max(0.0, done - 1);
        const double risen =
            isLogarithmic ? std::log(count + 1) / std::log(frame.warmup) : count / frame.warmup;
        return curve(done - 1, risen);
    };
}

RateFunction warmupLrCurve(CurveFrame frame, CurveSettings& settings) {
    const double least = settings.number("warmup_min_lr").value_or(0);
    return deepSpeedCurve(frame, settings, [=](double count, double risen) {
        return std::lerp(least, frame.peak, count < frame.warmup ? risen : 1);
    });
}

RateFunction warmupDecayLrCurve(CurveFrame frame, CurveSettings& settings) {
    const double least = settings.number("warmup_min_lr").value_or(0);
    frame.total = settings.number("total_num_steps").value_or(frame.total);
    return deepSpeedCurve(frame, settings, [=](double count, double risen) {
        const double left = std::max(0.0, frame.total - count) / std::max(1.0, frame.total - frame.warmup);
        return std::lerp(least, frame.peak, count < frame.warmup ? risen : left);
    });
}

RateFunction warmupCosineLrCurve(CurveFrame frame, CurveSettings& settings) {
    const double start = settings.number("warmup_min_ratio").value_or(0);
    const double end = settings.number("cos_min_ratio").value_or(1e-4);
    frame.total = settings.number("total_num_steps").value_or(frame.total);
    return deepSpeedCurve(frame, settings, [=](double count, double risen) {
        const double share = count < frame.warmup
                                 ? std::lerp(start, 1.0, risen)
                                 : std::lerp(end, 1.0, halfCosine(std::min(1.0, frame.progress(count + 1))));
        return count < 0 ? 0 : frame.peak * share;
    });
}

int64_t warmupStepsOf(const Options& options, double totalSteps) {
    const std::string schedule = options.text("lr_scheduler_type");
    const double steps = options.number("warmup_steps");
    const double share = steps > 0 ? steps : options.number("warmup_ratio");
    const auto asked = static_cast<int64_t>(steps >= 1 ? steps : std::ceil(share * totalSteps));
    if (schedule == "tri_stage" && asked == 0) {
        return static_cast<int64_t>(kTriStageRise * totalSteps);
    }
    // DeepSpeed's logarithm needs two updates.
    return schedule == "constant" ? 0 : schedule.starts_with("Warmup") ? std::max<int64_t>(2, asked) : asked;
}

}  // namespace

LrSchedule::LrSchedule(const Options& options, int64_t totalSteps)
    : warmupSteps_(warmupStepsOf(options, static_cast<double>(totalSteps))) {
    static const std::map<std::string, RateFunction (*)(CurveFrame, CurveSettings&)> kCurves = {
        {"linear", linearCurve},
        {"cosine", cosineCurve},
        {"cosine_with_restarts", restartingCurve},
        {"polynomial", polynomialCurve},
        {"constant", constantCurve},
        {"constant_with_warmup", constantCurve},
        {"inverse_sqrt", inverseSqrtCurve},
        {"cosine_with_min_lr", flooredCosineCurve},
        {"cosine_warmup_with_min_lr", earlyCosineCurve},
        {"warmup_stable_decay", stableThenDecayCurve},
        {"tri_stage", triStageCurve},
        {"WarmupLR", warmupLrCurve},
        {"WarmupDecayLR", warmupDecayLrCurve},
        {"WarmupCosineLR", warmupCosineLrCurve},
    };
    CurveSettings settings(options);
    rate_ = kCurves.at(options.text("lr_scheduler_type"))(
        {options.number("learning_rate"), static_cast<double>(warmupSteps_), static_cast<double>(totalSteps)},
        settings);
    settings.requireAllTaken();
}

void checkScheduleSettings(const Options& options) {
    const LrSchedule checked(options, 1);
}

}  // namespace wavtune
