// What a command trains with when it says little.

#include "core/config/starting_points.h"
#include "core/launch/prepare/model_setup.h"
#include "core/platform/devices/device_choice.h"
#include "core/train/batching/augmentation.h"
#include "core/train/schedule/step_schedule.h"
#include "tests/core/launch/interpreted.h"
#include "tests/support/tiny_model.h"

namespace wavtune::test {

class TrainingDefaultsTest : public QObject {
    Q_OBJECT

    static BatchPlan planFor(const std::string& flags, int64_t devices, double hours,
                             double clipSeconds = 5) {
        const std::vector<double> clips(static_cast<size_t>(hours * 3600 / clipSeconds), clipSeconds);
        return batchPlanOf(RunSettings(Interpreted(flags).options), devices, clips);
    }

    /// With the regularisation that published models have.
    static Job adapted(const std::string& flags, bool resumes = false) {
        Job job{.options = Interpreted(flags).options, .resumes = resumes};
        job.model.config = tinyConfig(ModelStyle::GroupNorm);
        job.model.config.update({{"mask_time_prob", 0.05},
                                 {"mask_time_length", 10},
                                 {"mask_time_min_masks", 2},
                                 {"layerdrop", 0.1}});
        adaptModel(job, /*trains=*/true);
        return job;
    }

    static double maskedShareOfHalfSecond(const Job& job) {
        constexpr int64_t kFrames = 24;
        constexpr int64_t kClips = 4000;
        const ModelConfig config = job.config();
        int64_t masked = 0;
        for (int64_t clip = 0; clip < kClips; ++clip) {
            masked += std::ranges::count(drawClipMasks(config, kFrames, RandomKey(1), clip).time, 1);
        }
        return static_cast<double>(masked) / (kFrames * kClips);
    }

private slots:
    void anOptionOfOursChangesOnlyWhatItSays() {
        const Json examples = {{"target_language", "tur"},
                               {"memory_limit", "1GiB"},
                               {"text_encoding", "latin1"},
                               {"feature_cache_size", "none"}};
        for (const char* data :
             {"--train_file a.csv", "--train_file a.csv --do_train", "--dataset_name org/corpus"}) {
            const Options plain = Interpreted(data).options;
            for (const OptionSpec& spec : optionTable()) {
                if (spec.name == "recipe" || spec.name == "deepspeed" || !spec.saved ||
                    spec.type == OptionType::Object || spec.name.starts_with("dataset_")) {
                    continue;
                }
                const bool isNumber = spec.type == OptionType::Number || spec.type == OptionType::Integer;
                const Json value = !spec.fallback.is_null() ? spec.fallback
                                   : !spec.choices.empty()  ? Json(spec.choices.front())
                                   : isNumber               ? Json(spec.min)
                                   : spec.type == OptionType::Flag
                                       ? Json(true)
                                       : examples.value(std::string(spec.name), Json("x"));
                std::vector<std::string_view> names = spec.aliases;
                names.push_back(spec.name);
                for (const std::string_view name : names) {
                    Options options;
                    options.set(name, value);
                    Json expected = plain.saved();
                    expected.erase(std::string(spec.name));
                    expected["task"] = spec.name == "label_column_name" ? "classification" : "ctc";
                    const std::string fault = Interpreted(data, options).mismatch(expected);
                    VERIFY_NO_FAULT(fault.empty() ? "" : fmt::format("{} --{}: {}", data, name, fault));
                }
            }
        }
    }

    void anUpdateFollowsTheAudioAndNeverTheDevices() {
        for (const auto& [hours, seconds] :
             {std::pair(0.01, 30.0), {0.25, 60}, {1, 120}, {4, 240}, {100, 400}}) {
            QCOMPARE(planFor("", 1, hours).secondsPerUpdate, seconds);
            QVERIFY(planFor("", 8, hours) == planFor("", 1, hours));
        }
        QCOMPARE(planFor("--task classification", 4, 0.05, 0.5).secondsPerUpdate, 8.0);
        QCOMPARE(planFor("--task classification", 4, 0.05, 10).secondsPerUpdate, 150.0);
        QCOMPARE(planFor("--batch_seconds 7", 4, 1).secondsPerUpdate, 7.0);
    }

    void hfsFlagsAndRecipesCountDevices() {
        QCOMPARE(planFor("--per_device_train_batch_size 3", 4, 1).clipsPerUpdate, 12);
        QCOMPARE(planFor("--gradient_accumulation_steps 2", 4, 1).clipsPerUpdate, 64);
        QCOMPARE(planFor("--recipe asr", 4, 1).clipsPerUpdate, 32);
        QCOMPARE(countBatchDevices("auto", GpuSurvey()), 1);
        QCOMPARE(countBatchDevices("cpu:3", GpuSurvey()), 3);
    }

    void theMaskedShareFollowsTheOption() {
        QVERIFY(std::abs(maskedShareOfHalfSecond(adapted("")) - 0.05) < 0.01);
        QVERIFY(std::abs(maskedShareOfHalfSecond(adapted("--mask_time_prob 0.3")) - 0.3) < 0.02);
        for (const Job& hfs :
             {adapted("--recipe asr"), adapted("--mask_time_min_masks 2"), adapted("", /*resumes=*/true)}) {
            QVERIFY(maskedShareOfHalfSecond(hfs) > 0.5);
        }
    }

    void aClassifierStartsAsTheWindowsPresetDoes() {
        const Json& preset = startingPoints().presetFor("classification", 1, false).options;
        const Job job = adapted("--task classification");
        for (const char* name : {"learning_rate", "warmup_ratio", "adam_beta2"}) {
            QVERIFY2(job.options.value(name) == preset.at(name), name);
        }
        for (const char* name : {"use_weighted_layer_sum", "layerdrop", "mask_time_prob"}) {
            QVERIFY2(job.model.config.at(name) == preset.at(name), name);
        }
        const Job told = adapted(
            "--task classification --learning_rate 5e-5 --warmup_steps 0 --no_use_weighted_layer_sum");
        for (const Job& plain : {told, adapted("--recipe classification"), adapted("")}) {
            QCOMPARE(plain.options.number("learning_rate"), 5e-5);
            QCOMPARE(plain.options.number("warmup_ratio"), 0.0);
            QVERIFY(!plain.model.config.value("use_weighted_layer_sum", false));
        }
    }
};

WAVTUNE_TEST_SUITE(TrainingDefaultsTest)

}  // namespace wavtune::test

#include "training_defaults_test.moc"
