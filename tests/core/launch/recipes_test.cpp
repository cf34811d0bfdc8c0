#include "core/launch/hf/recipes.h"

#include "core/launch/options/config_file.h"
#include "tests/core/launch/interpreted.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

class RecipesTest : public QObject {
    Q_OBJECT

    static fs::path writeRelease(const Scratch& scratch, const fs::path& folder, const std::string& locale) {
        scratch.write(folder / "clips/a.mp3", "");
        return scratch
            .write(folder / "train.tsv",
                   "client_id\tpath\tsentence\tlocale\r\nx\ta.mp3\tHi\t" + locale + "\r\n")
            .parent_path();
    }

private slots:
    void aRecipeIsInferredFromFlagsThatOnlyOneScriptHas() {
        const std::vector<std::pair<std::string, std::string>> commands = {
            {"--dataset_name org/corpus --do_train --max_val_samples 5", "common_voice"},
            {"--orthography timit --verbose_logging", "asr"},
            {"--dataset_name org/corpus --do_train --validation_split_name dev", "asr"},
            {"--eval_metrics wer cer", "ctc"},
            {"--dataset_name org/corpus --do_train --text_column_name sentence", "ctc"},
            {"--target_language tur --eval_metrics wer", "adapter"},
            {"--attention_mask False", "classification"},
            {"--recipe ctc --orthography timit", "ctc"},
            {"--recipe none --orthography timit", "none"},
            {"--task classification --max_length_seconds 1", "none"},
            {"--dataset_name org/corpus --layerdrop 0.1", "none"},
            {"--train_file a.csv --do_train --freeze_feature_extractor --hidden_dropout 0.1", "none"}};
        for (const auto& [flags, recipe] : commands) {
            const Interpreted run(flags);
            QVERIFY2(run.options.text("recipe") == recipe, flags.c_str());
            QCOMPARE(run.infos.find("Recipe: " + recipe) != std::string::npos,
                     recipe != "none" && !flags.starts_with("--recipe"));
        }
        const Interpreted mixed("--orthography timit --attention_mask");
        QCOMPARE(mixed.options.text("recipe"), "none");
        VERIFY_CONTAINS(mixed.warnings, "--orthography belongs to run_asr.py");
    }

    void aRecipeFillsInOnlyWhatIsNotGiven() {
        const Interpreted ctc(
            "--recipe ctc --dataset_name org/corpus --hidden_dropout 0.2 --load_best_model_at_end");
        VERIFY_NO_FAULT(ctc.mismatch({{"hidden_dropout", 0.2},
                                      {"attention_dropout", 0},
                                      {"mask_time_prob", 0.05},
                                      {"precision", "fp32"},
                                      {"max_duration_in_seconds", 20},
                                      {"filter_eval_by_duration", true},
                                      {"train_split_name", "train+validation"},
                                      {"eval_split_name", "test"},
                                      {"metric_for_best_model", "loss"}}));
        VERIFY_NO_FAULT(Interpreted("--recipe common_voice --fp16")
                            .mismatch({{"precision", "fp16"}, {"hidden_dropout", 0.1}}));
        VERIFY_NO_FAULT(
            Interpreted("--recipe asr --do_eval").mismatch({{"do_train", nullptr}, {"layerdrop", nullptr}}));
        VERIFY_NO_FAULT(Interpreted("--recipe ctc --do_eval").mismatch({{"do_train", false}}));
        VERIFY_NO_FAULT(Interpreted("--recipe ctc --do_train").mismatch({{"do_eval", false}}));
        VERIFY_NO_FAULT(Interpreted("--recipe adapter")
                            .mismatch({{"train_adapters", true}, {"hidden_dropout", nullptr}}));
        VERIFY_CONTAINS(Interpreted("--recipe ctc --chars_to_ignore , ! - ; :").infos,
                        "reads !-; in --chars_to_ignore");
    }

    void aSavedOrExportedRunTakesNothingTwice() {
        const Scratch scratch;
        for (const Recipe& recipe : recipes()) {
            Options first = Interpreted(fmt::format("--recipe {} --sharded_ddp simple", recipe.name)).options;
            first.set("layerdrop", nullptr);
            first.set("precision", "auto");
            for (const auto write : {writeConfigFile, exportConfigFile}) {
                write(scratch / "run.json", first);
                Options read;
                applyConfigFile(scratch / "run.json", read);
                const Interpreted again("", read);
                VERIFY_NO_FAULT(again.mismatch(first.saved()));
                VERIFY_NO_FAULT(again.infos + again.warnings);
            }
        }
    }

    void shardingFlagsBecomeStagesAndOffload() {
        const std::vector<std::tuple<std::string, std::string, std::string, std::string>> meanings = {
            {"--sharded_ddp", "1", "auto", "auto"},
            {"--sharded_ddp simple", "1", "auto", "auto"},
            {"--sharded_ddp zero_dp_2 offload", "2", "cpu", "auto"},
            {"--sharded_ddp=zero_dp_3", "3", "auto", "auto"},
            {"--sharded_ddp false", "auto", "auto", "auto"},
            {"--fsdp shard_grad_op auto_wrap", "2", "auto", "auto"},
            {"--fsdp offload FULL_SHARD", "3", "cpu", "cpu"},
            {"--fsdp", "3", "auto", "auto"},
            {R"(--fsdp --fsdp_config {"reshard_after_forward":false,"fsdp_cpu_offload":true})", "2", "cpu",
             "auto"}};
        for (const auto& [flags, stage, optimizer, weights] : meanings) {
            VERIFY_NO_FAULT(Interpreted(flags).mismatch(
                {{"zero_stage", stage}, {"offload_optimizer", optimizer}, {"offload_param", weights}}));
        }
        Options quoted;
        quoted.set("sharded_ddp", "zero_dp_3 offload");
        VERIFY_NO_FAULT(Interpreted("", quoted).mismatch({{"zero_stage", "3"}, {"offload_param", "cpu"}}));
    }

    void aNeedlessFlagIsNotedOnceAndARefusedOneHasAnAlternative() {
        const Interpreted noted(
            "--preprocessing_num_workers 8 --preprocessing_num_workers 4 --no_remove_unused_columns --optim "
            "sgd "
            "--optim adamw_torch --dataloader_drop_last false --hub_token hf_secret --use_auth_token "
            "hf_other --no_cuda");
        QCOMPARE(QString::fromStdString(noted.infos).count("--preprocessing_num_workers is not needed"), 1);
        VERIFY_CONTAINS(noted.infos, "--remove_unused_columns is not needed");
        QVERIFY(noted.infos.find("hf_") == std::string::npos);
        VERIFY_NO_FAULT(noted.mismatch({{"devices", "cpu"}, {"token", "hf_other"}}));
        VERIFY_CONTAINS(Interpreted("--metric_for_best_model wer --greater_is_better").warnings,
                        "lowest wer");
        VERIFY_NO_FAULT(Interpreted("--greater_is_better False --data_seed 42 --report_to none").warnings);

        const std::vector<std::pair<std::string, std::string>> refusals = {
            {"--optim adamw_bnb_8bit", "--offload_optimizer"},
            {"--preprocessing_only", "wavtune check"},
            {"--data_seed 1", "give only --seed"},
            {"--config_name other", "--model_name_or_path"},
            {"--sharded_ddp offload", "needs a kind of sharding"},
            {"--sharded_ddp zero3", "zero3 is not one of its words"},
            {"--sharded_ddp simple --zero_stage 2", "--sharded_ddp simple contradicts --zero_stage 2"},
            {"--shardedddp", "Did you mean --sharded_ddp?"}};
        for (const auto& [flags, words] : refusals) {
            VERIFY_CONTAINS(refusalOf(flags), words);
        }
    }

    void pastedTypographyIsNamedAsTheCause() {
        for (const char* flags : {"–fp16", "—output_dir=x", "--seed 1 ––do_train", "-–do_eval",
                                  "--max‑steps 1", "--max_steps −1", "--chars_to_ignore , . –fp16"}) {
            VERIFY_CONTAINS(refusalOf(flags), "typographic dash");
        }
        for (const char* flags :
             {"--output_dir=“my run”", "--eval_strategy ”steps”", "--learning_rate ‘3e-4’"}) {
            VERIFY_CONTAINS(refusalOf(flags), "typographic quote");
        }
        VERIFY_CONTAINS(refusalOf("--seed\u00A01"), "typographic space");
        VERIFY_NO_FAULT(Interpreted("--chars_to_ignore “ – ” — ‘’ --output_dir run–2")
                            .mismatch({{"chars_to_ignore", {"“", "–", "”", "—", "‘’"}}}));
    }

    void aBareLanguageFindsItsNewestCommonVoiceRelease() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_DATA", scratch / "home");
        writeRelease(scratch, "data/cv-corpus-9.0-2022-04-27/tr", "tr");
        writeRelease(scratch, "data/cv-corpus-18.0-delta-2024-06-14/tr", "tr");
        const fs::path newest = writeRelease(scratch, "data/cv-corpus-17.0-2024-03-15/tr", "tr");
        const fs::path renamed = writeRelease(scratch, "home/twi", "tw");
        const std::string dataDir = " --data_dir " + (scratch / "data").string();

        VERIFY_NO_FAULT(Interpreted("--dataset_config_name tr" + dataDir)
                            .mismatch({{"dataset_name", newest}, {"recipe", "common_voice"}}));
        VERIFY_NO_FAULT(
            Interpreted("--dataset_name mozilla-foundation/common_voice_11_0 --dataset_config_name tr" +
                        dataDir)
                .mismatch({{"dataset_name", newest}}));
        const Interpreted twi("--dataset_config_name tw" + dataDir);
        VERIFY_NO_FAULT(twi.mismatch({{"dataset_name", renamed}, {"dataset_config_name", nullptr}}));
        // As when the same command resumes the run.
        VERIFY_NO_FAULT(
            Interpreted("--dataset_config_name tw" + dataDir, twi.options).mismatch(twi.options.saved()));
        VERIFY_NO_FAULT(Interpreted("--dataset_name audiofolder" + dataDir)
                            .mismatch({{"dataset_name", scratch / "data"}}));
        VERIFY_CONTAINS(refusalOf("--dataset_config_name zz" + dataDir), "commonvoice.mozilla.org");
    }
};

WAVTUNE_TEST_SUITE(RecipesTest)

}  // namespace wavtune::test

#include "recipes_test.moc"
