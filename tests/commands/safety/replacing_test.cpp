#include <csignal>

#include "core/eval/transcript/transcript_formats.h"
#include "core/train/run/predictions.h"
#include "tests/commands/safety/folder_snapshot.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class ReplacingTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    fs::path talk_ = bench_ / "audio/talk.wav";
    fs::path text_ = bench_.write("audio/talk.txt", "the quick fox");
    fs::path run_ = bench_ / "run";

    Json training(const Json& changes = Json::object()) const {
        return with(
            bench_.run(
                "run",
                {{"max_steps", 2}, {"save_steps", 1}, {"eval_holdout", 0.3}, {"overwrite_output_dir", true}}),
            changes);
    }

    /// A command that does not train, with the starting model.
    Arguments listening(const std::string& command, const fs::path& folder, const Arguments& more) const {
        Arguments arguments = commandLine(
            command,
            {{"model_name_or_path", bench_.model}, {"overwrite_output_dir", true}, {"output_dir", folder}});
        arguments.insert(arguments.end(), more.begin(), more.end());
        arguments.emplace_back("--devices=cpu");
        return arguments;
    }

    /// Empty if the command is refused for that reason, and has lost nothing.
    std::string faultInRefusalOf(const Arguments& arguments, std::string_view reason) const {
        const Snapshot before = snapshotOf(bench_.path());
        const Outcome outcome = runWavtune(arguments);
        return (outcome.status == 2 ? "" : "Not refused. ") + absenceOf(reason, outcome.err) +
               lossesFrom(before);
    }

    static std::string failureOf(const Arguments& arguments) {
        const Outcome outcome = runWavtune(arguments);
        return outcome.status == 0 ? "" : "Failed: " + outcome.err;
    }

private slots:
    void initTestCase() {
        writeAudio(talk_, speak("THE QUICK FOX", 48'000));
        train(training({{"output_dir", bench_ / "original"}, {"average_best", 2}, {"eval_steps", 1}}));
    }

    void init() {
        fs::remove_all(run_);
        fs::copy(bench_ / "original", run_, fs::copy_options::recursive);
    }

    void onlyTrainingReplacesATrainingRun() {
        for (const Arguments& command :
             {listening("transcribe", run_, {talk_}), listening("eval", run_, {"--eval_file", bench_.corpus}),
              listening("labels", run_ / "best/..", {bench_.corpus}),
              listening("train", run_, {"--do_eval", "--eval_file", bench_.corpus})}) {
            VERIFY_NO_FAULT(faultInRefusalOf(command, "holds a training run"));
        }
        VERIFY_NO_FAULT(
            faultInRefusalOf(listening("transcribe", run_ / "best", {talk_}), "is not from a run"));
    }

    void evalScoresTheTrainedModelAndLeavesTheRunAlone() {
        const Snapshot before = snapshotOf(run_);
        const double loss = readJsonObject(run_ / "eval_results.json")["eval_loss"];
        for (const fs::path& argument :
             {bench_.write("config.json", training().dump()), run_, run_ / "run.json"}) {
            const Outcome outcome = runWavtune({"eval", argument, "--json", "--devices=cpu"});
            QVERIFY2(outcome.status == 0, outcome.err.c_str());
            VERIFY_CONTAINS(outcome.err, "Scoring the model " + run_.string());
            const Json results = Json::parse(outcome.out);
            QVERIFY(std::abs(results["eval_loss"].get<double>() - loss) < 1e-5 * loss);
            QCOMPARE(asText(readJsonObject(results["output_dir"].get<fs::path>() /
                                           "run.json")["model_name_or_path"]),
                     run_.string());
            VERIFY_NO_FAULT(lossesFrom(before));
        }
        VERIFY_NO_FAULT(faultInRefusalOf({"eval", run_, "--output_dir", run_, "--overwrite_output_dir"},
                                         "holds a training run"));
    }

    void evalOfAConfigWithoutARunNamesTheStartingModel() {
        const fs::path config =
            bench_.write("unused.json", training({{"output_dir", bench_ / "unused"}}).dump());
        VERIFY_CONTAINS(runWavtune({"eval", config}).err, "Scoring the model " + bench_.model.string());
    }

    void aResumeBeforeTheFirstCheckpointRefusesOtherTrainingData() {
        for (const char* name : {"checkpoint-1", "checkpoint-2", "model.safetensors", "train_results.json"}) {
            fs::remove_all(run_ / name);
        }
        const Json resume = training({{"resume_from_checkpoint", true}});
        VERIFY_NO_FAULT(faultInRefusalOf(commandLine("train", with(resume, {{"max_train_samples", 5}})),
                                         "changed since " + (run_ / "best").string()));
        VERIFY_NO_FAULT(failureOf(commandLine("train", resume)));
    }

    void goingBackKeepsTheModelsOfTheAbandonedBranch() {
        for (const auto& [rate, suffix] : {std::pair<double, std::string>(1e-2, "-2"), {1e-4, "-2-2"}}) {
            const Tensors model = bench_.weightsOf("run");
            const Tensors checkpoint = bench_.weightsOf("run/checkpoint-2");
            train(training({{"resume_from_checkpoint", run_ / "checkpoint-1"}, {"learning_rate", rate}}));
            QVERIFY(bench_.weightsOf("run/checkpoint-2") != checkpoint);
            QVERIFY(bench_.weightsOf("run/abandoned/final" + suffix) == model);
            QVERIFY(bench_.weightsOf("run/abandoned/checkpoint" + suffix) == checkpoint);
        }
        train(training());
        QVERIFY(!fs::exists(run_ / "abandoned"));
    }

    void aKilledRunKnowsItsOwnWeightsFromAPersons() {
        const fs::path folder = bench_ / "killed";
        const Json options = training({{"output_dir", folder}, {"eval_steps", 1}, {"save_strategy", "no"}});
        WavtuneProcess process(commandLine("train", with(options, {{"max_steps", 1'000'000}})));
        process.waitUntil([&] { return !eventsOf<EvalEvent>(folder).empty(); });
        const auto workers = process.workerPids();
        kill(process.pid(), SIGKILL);
        for (const int pid : workers) {
            kill(pid, SIGKILL);
        }
        process.finish();
        fs::copy(bench_.model / "model.safetensors", folder);
        VERIFY_NO_FAULT(
            faultInRefusalOf(commandLine("train", options), "killed/model.safetensors is not from a run"));
        fs::remove(folder / "model.safetensors");
        VERIFY_NO_FAULT(failureOf(commandLine("train", options)));
    }

    void anEditedModelCardIsKeptWithoutTheLedger() {
        const fs::path card = run_ / "README.md";
        const std::string text = readFile(card, kMiB) + "Mine.\n";
        bench_.write(card, text);
        for (const int steps : {3, 4}) {
            fs::remove(run_ / ".written.jsonl");
            train(training({{"resume_from_checkpoint", steps == 3}, {"max_steps", steps}}));
            QCOMPARE(readFile(card, kMiB), text);
            VERIFY_CONTAINS(readFile(run_ / "README.new.md", kMiB), fmt::format("for {} updates", steps));
        }
    }

    void aMovedRunsEvaluationsGoWithIt() {
        VERIFY_NO_FAULT(failureOf({"eval", run_}));
        VERIFY_NO_FAULT(failureOf({"eval", run_, "--model_name_or_path", bench_.model}));
        fs::rename(run_, bench_ / "moved");
        train(training({{"output_dir", bench_ / "moved"}}));
        QVERIFY(!fs::exists(bench_ / "moved/review/evaluations/1"));
        QVERIFY(fs::exists(bench_ / "moved/review/evaluations/2"));
    }

    void aPersonsFileUnderOneOfOurNamesIsRefused_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("name");
        for (const auto& [command, name] : {std::pair("transcribe", "transcripts/talk.txt"),
                                            {"transcribe", "transcripts/talk.eaf"},
                                            {"transcribe", "predictions.jsonl"},
                                            {"transcribe", "run.json"},
                                            {"transcribe", "events.jsonl"},
                                            {"align", "transcripts/talk.eaf"},
                                            {"align", "clips.jsonl"},
                                            {"align", "clips/talk-0001.wav"},
                                            {"train", "vocab.json"},
                                            {"train", "checkpoint-500/model.safetensors"},
                                            {"train", "best/notes.txt"},
                                            {"lm", "language_model/5gram.bin"}}) {
            QTest::addRow("%s %s", command, name) << command << name;
        }
    }

    void aPersonsFileUnderOneOfOurNamesIsRefused() {
        QFETCH(QString, command);
        QFETCH(QString, name);
        const fs::path folder = bench_ / "theirs";
        fs::remove_all(folder);
        const fs::path file = bench_.write(folder / name.toStdString(), "{}");
        const std::map<QString, Arguments> rest = {{"transcribe", {talk_, "--output_format=txt,eaf"}},
                                                   {"align", {talk_, "--output_format=eaf", "--cut_audio"}},
                                                   {"train", {"--train_file", bench_.corpus}},
                                                   {"lm", {"--ngram_text", text_}}};
        VERIFY_NO_FAULT(faultInRefusalOf(listening(command.toStdString(), folder, rest.at(command)),
                                         file.string() + " is not from a run"));
    }

    void aTranscriptIsReplacedUntilSomeoneEditsIt() {
        for (const char* command : {"transcribe", "align"}) {
            const Arguments arguments =
                listening(command, bench_ / command, {talk_, "--output_format=txt,eaf"});
            VERIFY_NO_FAULT(failureOf(arguments));
            VERIFY_NO_FAULT(failureOf(arguments));
            bench_.write(bench_ / command / "transcripts/talk.txt", "the quick box\n");
            VERIFY_NO_FAULT(faultInRefusalOf(arguments, "talk.txt has been edited"));
        }
    }

    void aTranscriptionWithoutALedgerIsKnownByItsPredictions() {
        const Arguments arguments =
            listening("transcribe", bench_ / "old", {talk_, "--output_format=txt,eaf"});
        VERIFY_NO_FAULT(failureOf(arguments));
        // Release 0.1.0 cut between the words, and wrote neither a ledger nor marks.
        const Prediction heard = readPredictions(bench_ / "old/predictions.jsonl").at(0);
        TimedTranscript earlier{heard.audio, heard.duration, cutAtPauses(heard.words, {0.8, 14, 160})};
        widenIntoPauses(earlier.utterances, 0.3, 0, heard.duration);
        for (const TranscriptFormat& format : transcriptFormatsNamed("txt,eaf")) {
            format.save(bench_ / "old/transcripts/talk" += format.extension, earlier);
        }
        fs::remove(bench_ / "old/.written.jsonl");
        VERIFY_NO_FAULT(failureOf(arguments));
        fs::remove(bench_ / "old/.written.jsonl");
        transcriptFormatsNamed("txt").front().save(bench_ / "old/transcripts/talk.txt", earlier);
        earlier.audio = bench_ / "relinked.wav";
        transcriptFormatsNamed("eaf").front().save(bench_ / "old/transcripts/talk.eaf", earlier);
        VERIFY_NO_FAULT(faultInRefusalOf(arguments, "talk.eaf is not from a run"));
        fs::remove(bench_ / "old/transcripts/talk.eaf");
        bench_.write("old/transcripts/talk.txt", "the quick box\n");
        VERIFY_NO_FAULT(faultInRefusalOf(arguments, "talk.txt is not from a run"));
    }

    void anInputIsNeverReplacedHoweverItIsNamed() {
        const fs::path predictions = run_ / "predictions.jsonl";
        fs::create_directory_symlink(run_, bench_ / "link");
        fs::create_directory(bench_ / "links");
        for (const auto& file : fs::directory_iterator(run_ / "best")) {
            fs::create_symlink(file, bench_ / "links" / file.path().filename());
        }
        for (const Json& input :
             std::vector<Json>{{{"model_name_or_path", run_}},
                               {{"model_name_or_path", run_ / "averaged/step-1"}},
                               {{"model_name_or_path", bench_ / "link/checkpoint-1/"}},
                               {{"model_name_or_path", bench_ / "links"}},
                               {{"tokenizer_name_or_path", run_ / "best"}},
                               {{"train_file", predictions}},
                               {{"train_file", predictions}, {"output_dir", bench_ / "link"}},
                               {{"train_file", bench_.corpus.string() + '+' + predictions.string()}},
                               {{"test_file", fs::relative(run_ / "best/../predictions/step-1.jsonl")}},
                               {{"eval_sets", "old=" + (bench_ / "link/best/predictions.jsonl").string()}},
                               {{"test_file", predictions}, {"resume_from_checkpoint", true}}}) {
            VERIFY_NO_FAULT(faultInRefusalOf(commandLine("train", training(input)), "this command reads"));
        }
    }

    void alignDoesNotCutUpItsOwnClips() {
        const fs::path folder = bench_ / "cut";
        VERIFY_NO_FAULT(failureOf(listening("align", folder, {talk_, "--cut_audio", "--output_format=txt"})));
        VERIFY_NO_FAULT(faultInRefusalOf(listening("align", folder, {talk_, folder / "transcripts/talk.txt"}),
                                         "this command reads"));
        VERIFY_NO_FAULT(faultInRefusalOf(listening("align", folder, {folder / "clips/talk-0001.wav", text_}),
                                         "this command reads"));
    }

    void whatWasDerivedFromARunGoesWithIt() {
        const std::string clip = readPredictions(run_ / "predictions.jsonl").at(0).audio;
        for (const Arguments& command : std::vector<Arguments>{{"lm", run_, "--beam_width=2"},
                                                               {"report", run_},
                                                               {"eval", run_},
                                                               {"correct", run_, clip, "bad cab"}}) {
            VERIFY_NO_FAULT(failureOf(command));
        }
        bench_.write("run/notes.txt", "mine");
        const Json plain = {{"eval_holdout", 0}, {"save_strategy", "no"}, {"max_steps", 1}};
        train(training(plain));
        train(training(with(plain, {{"output_dir", bench_ / "fresh"}})));
        const auto namesIn = [](const fs::path& folder) {
            QStringList names;
            for (const auto& entry : fs::recursive_directory_iterator(folder)) {
                const fs::path name = entry.path().lexically_relative(folder);
                names << (*name.begin() == "runs" ? "runs" : name.c_str());  // These are named by the time.
            }
            return names;
        };
        QStringList expected = namesIn(bench_ / "fresh") << "notes.txt"
                                                         << "review"
                                                         << "review/scores.jsonl";
        QStringList actual = namesIn(run_);
        expected.sort();
        actual.sort();
        QCOMPARE(actual, expected);
    }

    void editsToARunsFilesAreKept() {
        VERIFY_NO_FAULT(failureOf({"report", run_}));
        Snapshot edited;
        for (const char* name : {"README.md", "report.html", "predictions.jsonl"}) {
            edited[run_ / name] = readFile(run_ / name, 64 * kMiB) + "\nMy remark.\n";
            bench_.write(run_ / name, edited[run_ / name]);
        }
        VERIFY_NO_FAULT(faultInRefusalOf({"report", run_}, "has been edited"));
        for (const bool resumes : {false, true}) {
            VERIFY_NO_FAULT(
                faultInRefusalOf(commandLine("train", training({{"resume_from_checkpoint", resumes}})),
                                 "predictions.jsonl has been edited"));
        }
        edited.erase(run_ / "predictions.jsonl");
        fs::remove(run_ / "predictions.jsonl");
        train(training());
        train(training());
        VERIFY_NO_FAULT(lossesFrom(edited));
    }

    void notesBesideAModelOutlastRotationAndABetterModel() {
        const Snapshot notes = {{bench_.write("run/checkpoint-1/notes.txt", "good"), "good"},
                                {bench_.write("run/best/notes/today.txt", "better"), "better"}};
        const Tensors best = bench_.weightsOf("run/best");
        train(training({{"resume_from_checkpoint", true},
                        {"max_steps", 6},
                        {"save_total_limit", 1},
                        {"metric_for_best_model", "loss"}}));
        QVERIFY(bench_.weightsOf("run/best") != best);
        QCOMPARE(RunFolder(run_).checkpointSteps(), (std::vector<int64_t>{1, 6}));
        VERIFY_NO_FAULT(lossesFrom(notes));
    }

    void aTornScoreIsNamedAndSkipped() {
        const std::string clip = readPredictions(run_ / "predictions.jsonl").at(0).audio;
        bench_.write("run/review/scores.jsonl", "{\"audio_filepath\": \"/a.w");
        for (const Arguments& command : std::vector<Arguments>{
                 {"correct", run_, clip, "bad cab"}, {"correct", run_}, {"retrain", run_, "--max_steps=1"}}) {
            const Outcome outcome = runWavtune(command);
            QVERIFY2(outcome.status == 0, outcome.err.c_str());
            VERIFY_CONTAINS(outcome.err, "scores.jsonl:1 is not a score");
        }
        VERIFY_CONTAINS(readFile(bench_ / "run-2/predictions.jsonl", kMiB), "bad cab");
    }

    void standardOutputOnAFullDiskIsAFailure() {
        const Arguments toFullDisk = {"sh", "-c", "\"$0\" \"$@\" >/dev/full", wavtuneProgram().front()};
        for (const Arguments& command :
             std::vector<Arguments>{{"transcribe", "--model_name_or_path", run_, talk_, "--devices=cpu"},
                                    {"errors", run_},
                                    {"status", run_, "--json"},
                                    {"--help"}}) {
            const Outcome outcome = runWavtune(command, toFullDisk);
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.err, "No space left");
        }
    }

    void aFailedWriteLeavesNoPartialFile() {
        const Snapshot before = snapshotOf(run_);
        const Arguments withSmallFiles = {"sh", "-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" \"$@\"",
                                          wavtuneProgram().front()};
        QCOMPARE(runWavtune({"report", run_}, withSmallFiles).status, 1);
        QVERIFY(snapshotOf(run_) == before);
    }

    void withJsonAnErrorOrAStopPrintsOneObject() {
        for (const Arguments& command : std::vector<Arguments>{{"errors", bench_ / "absent", "--json"},
                                                               {"train", "--json", "--no_such_option"}}) {
            const Outcome outcome = runWavtune(command);
            const Json printed = Json::parse(outcome.out);
            QCOMPARE(asText(printed["status"]), "failed");
            QCOMPARE(printed["exit_code"].get<int>(), 2);
            VERIFY_CONTAINS(outcome.err, "error: " + printed["error"].get<std::string>());
        }
        // This prints its findings before it fails.
        const Outcome checked = runWavtune(
            {"check", writeManifest(bench_ / "gone.jsonl", {{bench_ / "gone.wav", "a"}}), "--json"});
        QVERIFY(checked.status == 2 && Json::parse(checked.out).is_object());

        Arguments endless = commandLine("train", bench_.run("endless", {{"max_steps", 1'000'000}}));
        endless.emplace_back("--json");
        WavtuneProcess process(endless);
        process.waitUntil([this] { return !eventsOf<StepEvent>(bench_ / "endless").empty(); });
        kill(process.pid(), SIGTERM);
        QCOMPARE(process.finish().out, toLine({{"status", "stopped"}, {"exit_code", 128 + SIGTERM}}) + "\n");
    }
};

WAVTUNE_TEST_SUITE(ReplacingTest)

}  // namespace wavtune::test

#include "replacing_test.moc"
