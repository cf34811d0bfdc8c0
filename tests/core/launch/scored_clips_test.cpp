#include "core/commands/draft/data_preview.h"
#include "core/data/clips/audio_fingerprint.h"
#include "core/launch/prepare/model_setup.h"
#include "core/launch/prepare/prepare.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"
#include "tests/support/wavtune_process.h"

namespace wavtune::test {

/// Which clips are trained on, and which are scored. Each clip says one letter, and is named after it.
class ScoredClipsTest : public QObject {
    Q_OBJECT

    Scratch folder_;
    RecordingReporter log_;

    void writeVoiceTable(const std::string& name, std::string_view letters) const {
        std::string table = "client_id\tpath\tsentence\n";
        for (const char letter : letters) {
            table += fmt::format("\t{0}.wav\t{0}\n", letter);
        }
        folder_.write("cv/" + name, table);
    }

    Options optionsOf(const Json& values) const {
        Options options;
        const Json all =
            with({{"model_name_or_path", "model"}, {"output_dir", "run"}, {"devices", "cpu"}}, values);
        for (const auto& [name, value] : all.items()) {
            options.set(name, value, folder_.path());
        }
        return options;
    }

    Job jobOf(const Json& values) {
        log_ = {};
        return prepareJob(optionsOf(values), log_);
    }

    /// A star follows a clip that is marked as trained on.
    static std::string lettersOf(const std::vector<Clip>& clips) {
        std::string letters;
        for (const Clip& clip : clips) {
            letters += fs::path(clip.audio).stem().string() + (clip.isTrainedOn ? "*" : "");
        }
        return letters;
    }

    /// "training/evaluation", and then "/" and each other set.
    std::string setsOf(const Json& values) {
        const Job job = jobOf(values);
        std::string sets = lettersOf(job.train) + '/' + lettersOf(job.eval);
        for (const NamedSet& set : job.otherSets) {
            sets += '/' + lettersOf(set.clips);
        }
        return sets;
    }

private slots:
    void initTestCase() {
        writeTinyModel(folder_ / "model", tinyConfig(ModelStyle::GroupNorm));
        for (const char letter : std::string_view("abcdefghijtuz")) {
            writeAudio(folder_.write(fmt::format("cv/clips/{}.wav", letter), ""), speak({letter}, 8000));
        }
        writeVoiceTable("train.tsv", "abcdefghij");
        writeVoiceTable("test.tsv", "tu");
        writeVoiceTable("validated.tsv", "abcdefghijtu");
        writeVoiceTable("invalidated.tsv", "z");
        writeVoiceTable("few.tsv", "ab");
        for (const char* name :
             {"copy.csv", "testset.csv", "test1.csv", "testing.csv", "test/metadata.csv", "contest.csv"}) {
            folder_.write(fs::path("sets") / name, fmt::format("path,text\n{0}/t.wav,t\n{0}/u.wav,u\n",
                                                               (folder_ / "cv/clips").string()));
        }
    }

    void testDataIsScoredOnceAndOtherClipsChoose() {
        const Job asked = jobOf({{"train_file", "cv/train.tsv"}, {"eval_holdout", 0.1}});
        QCOMPARE(asked.eval.size(), 1U);
        const std::string expected = lettersOf(asked.train) + '/' + lettersOf(asked.eval) + "/tu";
        for (const Json& values :
             {Json{{"dataset_name", "cv"}}, Json{{"dataset_name", "cv"}, {"eval_holdout", 0.1}},
              Json{{"dataset_name", "cv"}, {"test_split_name", "test"}},
              Json{{"dataset_name", "cv"}, {"eval_split_name", "test"}},
              Json{{"train_file", "cv/train.tsv"}, {"eval_file", "cv/test.tsv"}},
              Json{{"train_file", "cv/train.tsv"},
                   {"eval_file", "sets/copy.csv"},
                   {"test_file", "cv/test.tsv"}}}) {
            QCOMPARE(setsOf(values), expected);
            QCOMPARE(setsOf(jobOf(values).options.saved()), expected);
        }
        for (const std::string name : {"testset.csv", "test1.csv", "testing.csv", "test/metadata.csv"}) {
            QCOMPARE(setsOf({{"train_file", "cv/train.tsv"}, {"eval_file", "sets/" + name}}), expected);
        }
        QCOMPARE(setsOf({{"train_file", "cv/train.tsv"}, {"eval_file", "sets/contest.csv"}}),
                 "abcdefghij/tu");
        QCOMPARE(setsOf({{"dataset_name", "cv"}, {"eval_split_name", "test"}, {"recipe", "ctc"}}),
                 "abcdefghij/tu");
        QCOMPARE(setsOf({{"dataset_name", "cv"}, {"choose_on_test_data", true}}), "abcdefghij/tu");
        QCOMPARE(setsOf({{"dataset_name", "cv"}, {"do_train", false}}), "/tu");
    }

    void scoredClipsAreLeftOutOfTraining() {
        QCOMPARE(setsOf({{"train_file", "cv/validated.tsv"}, {"test_file", "cv/test.tsv"}}),
                 "abcdefghij//tu");
        VERIFY_CONTAINS(log_.warnings, "t.wav is evaluation or test data, so it is not trained on");
        QCOMPARE(
            setsOf({{"train_file", "cv/train.tsv"}, {"eval_file", "cv/few.tsv"}, {"max_train_samples", 3}}),
            "cde/ab");
        QCOMPARE(setsOf({{"train_file", "cv/train.tsv"},
                         {"eval_sets", "few=" + (folder_ / "cv/few.tsv").string()}}),
                 "cdefghij//ab");
        const Job held =
            jobOf({{"train_file", "cv/validated.tsv"}, {"test_file", "cv/test.tsv"}, {"eval_holdout", 0.5}});
        QCOMPARE((lettersOf(held.train) + lettersOf(held.eval)).find_first_of("tu"), std::string::npos);
        QCOMPARE(
            setsOf(
                {{"train_file", "cv/train.tsv"}, {"eval_file", "cv/few.tsv"}, {"train_on_all_clips", true}}),
            "abcdefghij/a*b*");
    }

    void theTrainingSetItselfIsScoredAndMarked() {
        QCOMPARE(setsOf({{"train_file", "cv/few.tsv"}, {"eval_file", "cv/few.tsv"}}), "ab/a*b*");
        QCOMPARE(
            setsOf({{"train_file", "cv/few.tsv"}, {"eval_file", "cv/train.tsv"}, {"max_eval_samples", 3}}),
            "ab/a*b*c");
    }

    void copiesLinksAndPartsOfAClipAreThatClip() {
        const fs::path original = folder_ / "cv/clips/a.wav";
        fs::copy_file(original, folder_ / "copy.wav");
        fs::create_symlink(original, folder_ / "a.wav");
        fs::create_directory(folder_ / "other");
        fs::copy_file(folder_ / "cv/clips/b.wav", folder_ / "other/a.wav");
        const SharedSound shared =
            findSharedSound({{.audio = folder_ / "copy.wav", .duration = 0.3, .text = "a"},
                             {.audio = folder_ / "a.wav", .duration = 0.5},
                             {.audio = original, .offset = 0.1, .duration = 0.1},
                             {.audio = original, .offset = 0.28, .duration = 0.2},
                             {.audio = folder_ / "other/a.wav", .duration = 0.3, .text = "a"}},
                            {{.audio = original, .duration = 0.3, .text = "a"}});
        QCOMPARE(Json(shared.inFirst).dump(), "[true,true,true,false,false]");
    }

    void aClassifierWithNoLengthOptionMakesAtLeast200Updates() {
        const Json classifier = {{"train_file", "cv/train.tsv"},
                                 {"task", "classification"},
                                 {"label_column_name", "sentence"},
                                 {"per_device_train_batch_size", 5}};
        const Job job = jobOf(classifier);
        QCOMPARE(job.state.totalSteps, 200);
        QCOMPARE(job.options.integer("max_steps"), 200);
        QCOMPARE(jobOf(with(classifier, {{"num_train_epochs", 3}})).state.totalSteps, 6);
        QCOMPARE(jobOf(with(classifier, {{"recipe", "classification"}})).state.totalSteps, 6);

        // As with --detach, which hands over a config with every option.
        Options handedOver = optionsOf(classifier);
        takeTaskDefaults(handedOver);
        QCOMPARE(jobOf(handedOver.saved()).state.totalSteps, 200);
        settleLength(handedOver, job.state.plan, std::vector(500, 1.0));
        QCOMPARE(handedOver.integer("max_steps"), 300);
    }

    void rejectedClipsAreUsedOnlyWhenNamed() {
        QCOMPARE(setsOf({{"train_file", "cv"}}), "abcdefghijtu/");
        QCOMPARE(setsOf({{"train_file", "cv/invalidated.tsv"}}), "z/");
        QCOMPARE(
            setsOf({{"dataset_name", "cv"}, {"train_split_name", "all+invalidated"}, {"do_eval", false}}),
            "abcdefghijtuz/");
    }

    void clipsWithoutReferenceAreSetAsideAndNamed() {
        folder_.write("cv/gaps.csv", "path,text\nclips/t.wav,\nclips/u.wav,u\nclips/z.wav,...\n");
        QCOMPARE(setsOf({{"train_file", "cv/few.tsv"}, {"eval_file", "cv/gaps.csv"}}), "ab/u");
        VERIFY_CONTAINS(log_.warnings, "gaps.csv:2: the transcript is empty");
        VERIFY_CONTAINS(log_.warnings, "gaps.csv:4: the transcript is empty");
        QCOMPARE(setsOf({{"train_file", "cv/few.tsv"}, {"test_file", "cv/gaps.csv"}}), "ab//u");
        folder_.write("cv/blank.csv", "path,text\nclips/t.wav,\n");
        VERIFY_CONTAINS(inputErrorOf([&] {
                            jobOf({{"eval_file", "cv/blank.csv"}, {"do_train", false}});
                        }),
                        "blank.csv has no usable clip");
    }

    void theDataPageShowsTheCorrectedClipsOfTheRun() {
        const auto about = [this](const char* name, const Json& change) {
            return toLine(with({{"format_version", 1},
                                {"audio_filepath", folder_ / "cv/clips" / name},
                                {"offset", 0},
                                {"duration", 0.5}},
                               change)) +
                   '\n';
        };
        folder_.write("fixes.jsonl", about("a.wav", {{"corrected_text", "ah"}}) +
                                         about("b.wav", {{"verdict", "bad_audio"}}));
        const Options options = optionsOf({{"train_file", "cv/validated.tsv"},
                                           {"test_file", "cv/test.tsv"},
                                           {"corrections", "fixes.jsonl"}});
        const DataPreview preview =
            previewData(readJobData(jobSourcesFor(options, true, log_), log_), options, {}, log_);
        QCOMPARE(preview.train.clips, 9);
        QCOMPARE(preview.rows.front().clip.text, "ah");
    }
};

WAVTUNE_TEST_SUITE(ScoredClipsTest)

}  // namespace wavtune::test

#include "scored_clips_test.moc"
