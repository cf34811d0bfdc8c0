#include "core/speech/audio/audio.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class SelfTrainingTest : public QObject {
    Q_OBJECT

    /// A long recording of six utterances, a short one, and a copy of a held-out clip.
    struct Field : Workbench {
        explicit Field(ModelStyle style = ModelStyle::LayerNorm) : Workbench(style) {
            std::vector<float> talk;
            for (const char* text : {"abba", "cab", "bad", "dab", "add", "ace"}) {
                std::ranges::copy(speak(text, int64_t{2} * kSampleRate), std::back_inserter(talk));
                talk.resize(talk.size() + kSampleRate);
            }
            writeAudio(path() / "untranscribed/talk.wav", talk);
            writeAudio(path() / "untranscribed/short.wav", speak("bee", kSampleRate));
            writeAudio(path() / "held.wav", speak("cede", kSampleRate));
            fs::copy_file(path() / "held.wav", path() / "untranscribed/copy.wav");
        }

        Json selfTrain(const std::string& name, const Json& changes = Json::object()) const {
            return run(
                name,
                with({{"eval_file", writeManifest(path() / "held.jsonl", {{path() / "held.wav", "cede"}})},
                      {"unlabeled_file", path() / "untranscribed"},
                      {"metric_for_best_model", "loss"},
                      {"eval_steps", 6},
                      {"save_steps", 3},
                      {"max_steps", 6},
                      {"learning_rate", 1e-4},
                      {"self_training_rounds", 2}},
                     changes));
        }
    };

private slots:
    void aRunGoesOnFromThePlainOneAndResumesWithinARound_data() {
        QTest::addColumn<bool>("isQuickStart");
        QTest::newRow("wav2vec2 on two ranks") << false;
        QTest::newRow("a conv head on a frozen Conformer") << true;
    }

    void aRunGoesOnFromThePlainOneAndResumesWithinARound() {
        QFETCH(const bool, isQuickStart);
        const Field field(isQuickStart ? ModelStyle::Conformer : ModelStyle::LayerNorm);
        const Json recipe = isQuickStart ? Json{{"conv_head_size", 16},
                                                {"keep_layers", 1},
                                                {"freeze_layers", 1},
                                                {"frozen_dropout", false}}
                                         : Json{{"devices", "cpu:2"}};
        const Outcome whole = train(field.selfTrain("whole", recipe));
        VERIFY_CONTAINS(whole.err, "7 utterances");
        VERIFY_CONTAINS(whole.err, "1 more are transcribed or scored");
        Json plain = field.selfTrain("plain", recipe);
        plain.erase("unlabeled_file");
        train(plain);
        const std::vector<float> losses = lossesOf(field / "whole");
        QVERIFY(losses.size() >= 12);
        QCOMPARE(std::vector(losses.begin(), losses.begin() + 6), lossesOf(field / "plain"));
        const std::vector<StepEvent> steps = eventsOf<StepEvent>(field / "whole");
        QCOMPARE(steps.at(7).learningRate, steps.at(1).learningRate);

        const std::string labels = readFile(RunFolder(field / "whole").pseudoLabels(1), kMiB);
        QCOMPARE(labels.find("copy.wav"), std::string::npos);
        if (!isQuickStart) {  // A new conv head writes only blanks at first.
            VERIFY_CONTAINS(labels, "talk.wav");
            VERIFY_CONTAINS(labels, "wavtune-unchecked:");
        }
        train(field.selfTrain("resumed",
                              with(recipe, {{"resume_from_checkpoint", field / "whole/checkpoint-9"}})));
        QCOMPARE(eventsOf<StepEvent>(field / "resumed").at(1).loss, steps.at(10).loss);
        QVERIFY(field.weightsOf("resumed/checkpoint-12") == field.weightsOf("whole/checkpoint-12"));
    }

    void ifItDoesNotHelpThePlainModelStays() {
        const Field field;
        const fs::path manifest = field.write("sounds.csv", "path\nuntranscribed/talk.wav\n");
        // With no learning rate, nothing can improve.
        const Outcome outcome =
            train(field.selfTrain("run", {{"learning_rate", 0}, {"unlabeled_file", manifest}}));
        VERIFY_CONTAINS(outcome.err, "6 utterances");
        VERIFY_CONTAINS(outcome.err, "the plain model stays");
        QCOMPARE(lossesOf(field / "run").size(), 12U);
        QCOMPARE(readJsonObject(field / "run/eval_results.json")["step"].get<int>(), 6);
    }

    void whatCannotWorkIsRefusedBeforeTraining() {
        const Field field;
        const auto refusal = [](const Json& options) {
            return runWavtune(commandLine("train", options)).err;
        };
        VERIFY_CONTAINS(refusal(field.selfTrain("run", {{"do_eval", false}})), "--eval_holdout");
        VERIFY_CONTAINS(refusal(field.selfTrain("run", {{"unlabeled_file", field / "held.wav"}})),
                        "besides the transcribed");
        VERIFY_CONTAINS(refusal(field.selfTrain("run", {{"unlabeled_file", field / "absent"}})), "absent");
        QVERIFY(!fs::exists(field / "run/events.jsonl"));
    }
};

WAVTUNE_TEST_SUITE(SelfTrainingTest)

}  // namespace wavtune::test

#include "self_training_test.moc"
