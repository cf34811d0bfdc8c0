#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class ReviewLoopTest : public QObject {
    Q_OBJECT

private slots:
    void trainFindCorrectTrainAgainCompareAndShare() {
        const Workbench bench;
        train(bench.run(
            "run", {{"eval_holdout", 0.3}, {"max_steps", 2}, {"eval_on_start", true}, {"save_steps", 2}}));
        const std::string run = bench / "run";
        const std::vector<Prediction> heldOut = readPredictions(bench / "run/predictions.jsonl");
        const Json results = readJsonObject(bench / "run/eval_results.json");

        const Json errors = jsonOf({"errors", run + "/checkpoint-2"});
        QCOMPARE(errors["wer"]["value"].get<double>(), results["eval_wer"].get<double>());
        QCOMPARE(errors["cer"]["value"].get<double>(), results["eval_cer"].get<double>());
        VERIFY_CONTAINS(runWavtune({"errors", run}).out, "not seen in training");
        VERIFY_CONTAINS(runWavtune({"errors", run, "accent"}).err, "they differ by: duration");

        const std::string first = fs::path(heldOut.at(0).audio).filename();
        const Json inside = jsonOf({"inspect", run, first});
        QCOMPARE(inside["history"].size(), 2U);
        QCOMPARE(inside["reference_words"].back()["word"].get<std::string>(),
                 heldOut[0].text.substr(heldOut[0].text.rfind(' ') + 1));
        QVERIFY(std::abs(0.02 * static_cast<double>(inside["frames"].size()) - heldOut[0].duration) < 0.03);

        const std::string inspected = runWavtune({"inspect", run, first, "--frames"}).out;
        VERIFY_CONTAINS(inspected, heldOut[0].text);
        VERIFY_CONTAINS(inspected, "The reference, aligned");
        VERIFY_CONTAINS(runWavtune({"inspect", run, "absent.wav"}).err, "has no clip absent.wav");

        const Json heard =
            jsonOf({"transcribe", "--model_name_or_path", run, "--devices", "cpu", heldOut[0].audio});
        QCOMPARE(heard["transcripts"].at(0)["pred_text"].get<std::string>(), heldOut[0].predictedText);

        VERIFY_CONTAINS(runWavtune({"retrain", run}).err, "is corrected or excluded yet");
        std::vector<std::string> trainedOn;
        for (const Json& row : jsonOf({"check", bench.corpus, "--list"}).value("rows", Json())) {
            if (const std::string audio = row["audio_filepath"];
                std::ranges::count(heldOut, audio, &Prediction::audio) == 0) {
                trainedOn.push_back(audio);
            }
        }
        jsonOf({"correct", run, first, "--exclude"});
        jsonOf({"correct", run, first, "Ab, c!"});
        jsonOf({"correct", run, trainedOn.at(0), "--exclude"});
        jsonOf({"correct", run, trainedOn.at(1), "zq"});
        jsonOf({"correct", run, trainedOn.at(2), "--exclude"});
        QCOMPARE(jsonOf({"correct", run, trainedOn.at(2), "--restore"})["corrections"].size(), 3U);
        QCOMPARE(runWavtune({"correct", run, "absent.wav", "text"}).status, 2);

        const Json again = jsonOf({"retrain", run, "--seed", "1"});
        QCOMPARE(again["output_dir"].get<std::string>(), run + "-2");
        QCOMPARE(again["train_samples"].get<size_t>(), trainedOn.size() - 1);
        QCOMPARE(readPredictions(bench / "run-2/predictions.jsonl").at(0).text, "ab c");
        VERIFY_CONTAINS(readFile(bench / "run-2/training_words.json", kMiB), R"("zq")");

        // The held-out clips are the same, though their choice depends on their texts.
        const Json change = jsonOf({"compare", run, run + "-2"});
        QCOMPARE(change["clips"].get<size_t>(), heldOut.size());
        QCOMPARE(change["changed_references"].get<int>(), 1);
        VERIFY_CONTAINS(toLine(change["settings"]), R"({"after":1,"before":42,"name":"seed"})");
        const std::string compared = runWavtune({"compare", run, run + "-2"}).out;
        VERIFY_CONTAINS(compared, fmt::format("Scores on the {} clips that both have", heldOut.size()));
        VERIFY_CONTAINS(compared, "which differ from A's in 1 clip");
        VERIFY_CONTAINS(runWavtune({"compare", run, bench.model}).err, "has not been evaluated");

        QCOMPARE(runWavtune({"report", run + "-2"}).out, run + "-2/report.html\n");
        VERIFY_CONTAINS(readFile(bench / "run-2/report.html", 4 * kMiB), "data:audio/mpeg");
    }
};

WAVTUNE_TEST_SUITE(ReviewLoopTest)

}  // namespace wavtune::test

#include "review_loop_test.moc"
