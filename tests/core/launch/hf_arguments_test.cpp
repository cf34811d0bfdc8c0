#include "core/config/hf_flags.h"
#include "core/launch/options/config_file.h"
#include "core/train/schedule/step_schedule.h"
#include "tests/core/launch/interpreted.h"

namespace wavtune::test {

class HfArgumentsTest : public QObject {
    Q_OBJECT

    static constexpr int kUpdates = 40;
    Json questions_ = Json::array();
    Json hf_;

    static StepSchedule scheduleOf(const std::string& flags) {
        return {RunSettings(Interpreted(flags).options), 10};
    }

private slots:
    void noFlagIsInBothTables() {
        for (const HfFlag& flag : hfFlags()) {
            QVERIFY2(findOption(flag.spec.name) == nullptr, std::string(flag.spec.name).c_str());
        }
    }

    void initTestCase() {
        const Json cases = Json::parse(R"([
            ["linear", {}], ["constant", {}], ["constant_with_warmup", {}],
            ["cosine", {}], ["cosine", {"num_cycles": 1.5}],
            ["cosine_with_restarts", {}], ["cosine_with_restarts", {"num_cycles": 3}],
            ["polynomial", {}], ["polynomial", {"power": 2, "lr_end": 1e-5}],
            ["inverse_sqrt", {}], ["inverse_sqrt", {"timescale": 20}],
            ["cosine_with_min_lr", {"min_lr": 1e-5}], ["cosine_with_min_lr", {"min_lr_rate": 0.2, "num_cycles": 1}],
            ["cosine_warmup_with_min_lr", {"min_lr_rate": 0.1}],
            ["cosine_warmup_with_min_lr", {"min_lr": 1e-5, "warmup_lr_rate": 0.3}],
            ["warmup_stable_decay", {"num_decay_steps": 12}],
            ["warmup_stable_decay", {"num_decay_steps": 9, "num_stable_steps": 5, "warmup_type": "cosine",
                                     "decay_type": "1-sqrt", "min_lr_ratio": 0.1}],
            ["warmup_stable_decay", {"num_decay_steps": 9, "warmup_type": "1-sqrt", "decay_type": "linear"}]])");
        for (const Json& one : cases) {
            for (const int warmup : {0, 1, 7, 50}) {
                questions_.push_back({{"name", one[0]},
                                      {"settings", one[1]},
                                      {"peak", 3e-4},
                                      {"warmup", warmup},
                                      {"total", kUpdates}});
            }
        }
        hf_ = askOracle("training_arguments.py", questions_);
    }

    void everyFieldOfTrainingArgumentsIsClassified() {
        QVERIFY(hf_["fields"].size() > 100);
        std::string unknown;
        for (const std::string field : hf_["fields"]) {
            unknown += findOption(field) != nullptr || findHfFlag(field) != nullptr ? "" : field + ' ';
        }
        VERIFY_NO_FAULT(unknown);
    }

    void aDumpOfHfsDefaultsIsAConfig() {
        const Scratch scratch;
        Options options;
        applyConfigFile(scratch.write("args.json", hf_["dump"].dump()), options);
        const Interpreted dump("", options);
        VERIFY_NO_FAULT(dump.warnings);
        // Ours are HF's, but for those that are better left open.
        for (const auto& [name, value] : hf_["dump"].items()) {
            const OptionSpec* spec = findOption(name);
            if (spec != nullptr && spec->fallback.is_number() && value.is_number()) {
                QVERIFY2(spec->fallback == value, name.c_str());
            }
        }
        VERIFY_NO_FAULT(dump.mismatch({{"precision", "fp32"}, {"zero_stage", "auto"}, {"devices", "auto"}}));
    }

    void learningRatesEqualHfs() {
        for (size_t i = 0; i < questions_.size(); ++i) {
            const Json& question = questions_[i];
            const StepSchedule schedule = scheduleOf(
                fmt::format("--max_steps {} --learning_rate 3e-4 --warmup_steps {} --lr_scheduler_type {} "
                            "--lr_scheduler_kwargs {}",
                            kUpdates, question["warmup"].dump(), question["name"].get<std::string>(),
                            question["settings"].dump()));
            for (int step = 1; step <= kUpdates; ++step) {
                QVERIFY2(
                    std::abs(schedule.learningRate(step) - hf_["rates"][i][step - 1].get<double>()) < 1e-15,
                    fmt::format("step {} of {}", step, question.dump()).c_str());
            }
        }
    }

    void everyScheduleOfHfsIsComparedOrRefused() {
        for (const std::string name : hf_["schedules"]) {
            if (std::ranges::none_of(questions_,
                                     [&](const Json& question) { return question["name"] == name; })) {
                VERIFY_CONTAINS(refusalOf("--lr_scheduler_type " + name), "must be one of linear, cosine");
            }
        }
    }

    void theTriStageRisesHoldsAndFallsAsFairseqs() {
        const StepSchedule schedule =
            scheduleOf("--lr_scheduler_type TRI_STAGE --max_steps 1000 --learning_rate 1");
        for (const auto& [step, rate] : std::map<int, double>{
                 {1, 0.01}, {51, 0.505}, {101, 1}, {501, 1}, {751, std::sqrt(0.05)}, {1001, 0.05}}) {
            QCOMPARE(schedule.learningRate(step), rate);
        }
    }

    void aSchedulesSettingsAreCheckedAtOnce() {
        VERIFY_CONTAINS(refusalOf(R"(--lr_scheduler_type cosine --lr_scheduler_kwargs {"cycles":2})"),
                        "no setting cycles; it has num_cycles");
        VERIFY_CONTAINS(refusalOf("--lr_scheduler_type cosine_with_min_lr"), "either min_lr or min_lr_rate");
        VERIFY_CONTAINS(refusalOf(R"(--lr_scheduler_type polynomial --lr_scheduler_kwargs {"power":"x"})"),
                        "power must be a number");
        VERIFY_CONTAINS(refusalOf("--lr_scheduler_kwargs 3"), "a JSON object");
    }

    void logsAndEvaluationsComeWhenHfsWould() {
        const StepSchedule schedule = scheduleOf(
            "--max_steps 35 --logging_strategy epoch --logging_first_step --eval_steps 4 --eval_delay 12 "
            "--save_strategy best");
        for (int step = 1; step <= 35; ++step) {
            QCOMPARE(schedule.logsAt(step), step == 1 || step % 10 == 0 || step == 35);
            QCOMPARE(schedule.evaluatesAt(step), (step >= 12 && step % 4 == 0) || step == 35);
            QVERIFY(!schedule.savesAt(step));
        }
    }
};

WAVTUNE_TEST_SUITE(HfArgumentsTest)

}  // namespace wavtune::test

#include "hf_arguments_test.moc"
