#include "core/data/sources/read_dataset.h"
#include "core/speech/text/vocabulary.h"
#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// One random model in each of Omnilingual's forms, against HF's OmniASRForCTC.
class OmnilingualTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    Json expected_;

    Outcome evaluate(const fs::path& model, const std::string& name) const {
        return runWavtune(commandLine("eval", {{"model_name_or_path", model},
                                               {"eval_file", bench_.corpus},
                                               {"devices", "cpu"},
                                               {"output_dir", bench_ / name}}));
    }

    static void addForms() {
        QTest::addColumn<QString>("form");
        for (const char* form : {"transformers", "meta/ctc.pt", "community"}) {
            QTest::newRow(form) << form;
        }
    }

private slots:
    void initTestCase() {
        RecordingReporter reporter;
        Json clips = Json::array();
        for (const Clip& clip : readDataset({bench_.corpus}, reporter).clips) {
            clips.push_back({{"audio", clip.audio}, {"text", clip.text}});
        }
        expected_ = askOracle("omnilingual.py", {{"folder", bench_.path()}, {"clips", clips}});
    }

    void eachFormGivesHfsLossAndText_data() { addForms(); }
    void eachFormGivesHfsLossAndText() {
        QFETCH(QString, form);
        const std::string name = "scored " + form.left(4).toStdString();
        const Outcome outcome = evaluate(bench_ / form.toStdString(), name);
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        const std::vector<Prediction> ours = readPredictions(RunFolder(bench_ / name).predictions());
        QCOMPARE(ours.size(), expected_.size());
        // HF's wav2vec2 adds less to a clip's variance, which moves a community's copy a little.
        const bool isExact = form != "community";
        for (size_t i = 0; i < ours.size(); ++i) {
            QVERIFY(std::abs(ours[i].loss.value() / expected_[i]["loss"].get<double>() - 1) <
                    (isExact ? 1e-5 : 1e-4));
            QVERIFY(!isExact || ours[i].predictedText == expected_[i]["text"]);
        }
        QCOMPARE(readJsonObject(bench_ / name / "run.json").at("chunk_length_s").get<double>(), 20.0);
    }

    void trainingKeepsTheRowsOfTheCorpussLettersAndHfLoadsIt_data() { addForms(); }
    void trainingKeepsTheRowsOfTheCorpussLettersAndHfLoadsIt() {
        QFETCH(QString, form);
        const std::string name = "trained " + form.left(4).toStdString();
        const Outcome outcome = train(bench_.run(name, {{"model_name_or_path", bench_ / form.toStdString()},
                                                        {"learning_rate", 0},
                                                        {"max_steps", 1},
                                                        {"eval_file", bench_.corpus}}));
        VERIFY_CONTAINS(outcome.err, "New: nothing. Dropped: nothing.");
        const Vocabulary vocabulary = Vocabulary::load(bench_ / name, std::nullopt).value();
        QCOMPARE(vocabulary.size(),
                 14 + 3);  // The corpus's letters, the delimiter, the unknown token and the blank.
        const std::vector<float> before = bench_.weightsOf("transformers").at("ctc_head.bias").values;
        const std::vector<float> after = bench_.weightsOf(name).at("lm_head.bias").values;
        for (const auto& [token, row] : {std::pair("[PAD]", 0), {"|", 4}, {"a", 5}, {"t", 24}}) {
            QCOMPARE(after.at(vocabulary.find(token).value()), before.at(row));
        }
        const Prediction first = readPredictions(RunFolder(bench_ / name).predictions()).at(0);
        const Json clips = Json::array({{{"audio", first.audio}, {"text", first.text}}});
        const Json loaded =
            askOracle("wav2vec2.py",
                      Json::array({{{"op", "load"}, {"folder", bench_ / name}, {"clips", clips}}}))
                .at(0);
        QCOMPARE(loaded["complaints"].dump(), "[]");
        QVERIFY(std::abs(first.loss.value() / loaded["losses"][0].get<double>() - 1) < 1e-5);
        QVERIFY(readJsonObject(bench_ / name / "config.json").at("omnilingual") == true);
    }

    void aW2vModelsLastProjectionIsNoHead() {
        const Json options =
            bench_.run("w2v", {{"model_name_or_path", bench_ / "meta/w2v.pt"}, {"max_steps", 1}});
        VERIFY_CONTAINS(runWavtune(commandLine("plan", options)).out, "It fits.");
        VERIFY_CONTAINS(train(options).err, "New: the CTC head.");
    }

    void aFileWithoutItsTokenizerOrOfAnotherModelIsNamed() {
        fs::create_directory(bench_ / "alone");
        fs::copy(bench_ / "meta/ctc.pt", bench_ / "alone");
        bench_.write("alone/damaged.model", "\n\xFF\xFF");
        fs::copy(bench_.model / "model.safetensors", bench_ / "alone/other.pt");
        for (const auto& [file, message] :
             {std::pair("ctc.pt", "put omniASR_tokenizer"), {"other.pt", "is not an Omnilingual"}}) {
            const Outcome outcome = evaluate(bench_ / "alone" / file, "refused");
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.err, message);
        }
    }
};

WAVTUNE_TEST_SUITE(OmnilingualTest)

}  // namespace wavtune::test

#include "omnilingual_test.moc"
