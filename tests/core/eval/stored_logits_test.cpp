#include "core/eval/logits/stored_logits.h"

#include "tests/core/eval/made_up_frames.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class StoredLogitsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    Vocabulary vocabulary_ = lettersVocabulary("ab");
    std::vector<LogProbs> clips_;
    std::vector<Prediction> predictions_;
    fs::path file_ = scratch_ / "predictions.jsonl";

private slots:
    void initTestCase() {
        Random random(RandomKey(1));
        for (const int64_t frames : {3, 0, 1500, 7}) {
            clips_.push_back(randomFrames(random, frames, vocabulary_.size(), 5));
            predictions_.push_back({.audio = "a.wav", .duration = random.uniform(), .confidence = NAN});
        }
        const RunFolder folder(scratch_.path());
        // As two ranks would, one of which does a clip again after running out of memory.
        for (const auto& [rank, order] :
             {std::pair(0, std::vector{2, 1, 2}), std::pair(1, std::vector{3, 0})}) {
            LogitSpool spool(folder, rank);
            for (const int clip : order) {
                spool.add(10 * int64_t{clip}, clips_[clip]);
            }
            spool.close();
        }
        const SpooledLogits spooled(folder, 2, vocabulary_.size(), kMadeUpFrameSeconds);
        writeLogits(logitsFileOf(file_), predictions_, vocabulary_, kMadeUpFrameSeconds,
                    [&](int64_t clip) { return spooled.clips().at(clip); });
        writePredictions(file_, predictions_);
        QVERIFY(!fs::exists(folder.logitSpool(0)) && !fs::exists(folder.logitSpool(1)));
    }

    void eachClipComesBackExactly() {
        const StoredLogits stored = StoredLogits::beside(file_, readPredictions(file_)).value();
        QCOMPARE(stored.vocabulary().tokens(), vocabulary_.tokens());
        QCOMPARE(stored.secondsPerFrame(), kMadeUpFrameSeconds);
        for (const int64_t clip : {3, 0, 2, 1}) {
            QCOMPARE(stored.read(clip).values, clips_[clip].values);
        }
        QCOMPARE(stored.read(2, 1000, 30).values, clips_[2].slice(1000, 30).values);
    }

    void theSafetensorsPackageReadsThem() {
        const Json tensors = askOracle("stored_logits.py", logitsFileOf(file_).string());
        QCOMPARE(tensors["first_frames"].dump(), "[0,3,3,1503,1510]");
        QCOMPARE(tensors["log_probs"][1503].get<std::vector<float>>(), clips_[3].slice(0, 1).values);
    }

    void thoseOfAnotherEvaluationAreNotTaken() {
        std::vector<Prediction> changed = predictions_;
        changed[0].text = "a corrected reference";
        QVERIFY(StoredLogits::beside(file_, changed));
        changed[0].predictedText = "b";
        QVERIFY(!StoredLogits::beside(file_, changed));
        QVERIFY(!StoredLogits::beside(scratch_ / "other.jsonl", predictions_));
    }

    void aNewerOrDamagedFileIsRefused() {
        const std::string whole = readFile(logitsFileOf(file_), kMiB);
        const auto faultOf = [this](const std::string& bytes) {
            return inputErrorOf([&] {
                const StoredLogits stored(scratch_.write("changed.logits", bytes));
                for (int64_t clip = 0; clip < stored.clips(); ++clip) {
                    stored.read(clip);
                }
            });
        };
        const std::string version = "\"format_version\":\"";
        VERIFY_CONTAINS(faultOf(std::string(whole).replace(whole.find(version) + version.size(), 1, "2")),
                        "install a newer one");
        for (const size_t kept : {size_t{0}, size_t{5}, size_t{100}, whole.size() - 1}) {
            VERIFY_CONTAINS(faultOf(whole.substr(0, kept)), "changed.logits");
        }
        // Anything but an InputError ends the test.
        Random random(RandomKey(2));
        int refused = 0;
        for (int round = 0; round < 300; ++round) {
            std::string bytes = whole;
            bytes[random.below(900)] = static_cast<char>(random.below(256));
            refused += faultOf(bytes).empty() ? 0 : 1;
        }
        QVERIFY(refused > 100);
    }
};

WAVTUNE_TEST_SUITE(StoredLogitsTest)

}  // namespace wavtune::test

#include "stored_logits_test.moc"
