#include "core/eval/analysis/breakdown.h"
#include "core/launch/results/model_ranking.h"
#include "core/train/run/event_format.h"
#include "core/train/run/run_history.h"
#include "tests/core/eval/made_up_frames.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class BestModelTest : public QObject {
    Q_OBJECT

    /// Each row is WER, CER and loss, and its step counts from 1.
    static int64_t bestOf(const std::vector<std::array<double, 3>>& rows, const Json& metric = {}) {
        Options options;
        options.set("metric_for_best_model", metric);
        std::vector<EvalEvent> evaluations;
        evaluations.reserve(rows.size());
        for (const auto& [wer, cer, loss] : rows) {
            evaluations.push_back(
                {.step = std::ssize(evaluations) + 1, .loss = loss, .wer = wer, .cer = cer});
        }
        return std::ranges::min(evaluations, {}, std::bind_front(&Metric::placeOf, Metric(options))).step;
    }

private slots:
    void tiesGoToCerAndThenToLoss() {
        QCOMPARE(bestOf({{0.5, 0.1, 1}, {0.4, 0.3, 2}}), 2);
        QCOMPARE(bestOf({{0.5, 0.3, 1}, {0.5, 0.2, 2}}), 2);
        QCOMPARE(bestOf({{1, 1, 3}, {1, 1, 2}, {1, 1, 2}, {1, 1, NAN}}), 2);
        QCOMPARE(bestOf({{1, 1, 3}, {1, 0.7, 4}}, "wer"), 2);
    }

    void cerLeadsWhileFewWordsAreRight() {
        QCOMPARE(bestOf({{1, 1, 3}, {1.1, 0.6, 4}, {0.97, 0.8, 2}}), 2);
        QCOMPARE(bestOf({{0.95, 0.3, 1}, {0.85, 0.4, 2}}), 2);
        QCOMPARE(bestOf({{1, 1, 3}, {1.1, 0.6, 2}}, "wer"), 1);
    }

    void aModelThatLearnsLettersHasNotStalled() {
        Options options;
        options.set("early_stopping_patience", 2);
        Json history = Json::array();
        const auto stallsAt = [&](double cer, Json row = Json::object()) {
            row.update({{"step", history.size() + 1}, {"eval_wer", 1.0}, {"eval_cer", cer}});
            history.push_back(row);
            return hasStalled(history, options);
        };
        QVERIFY(!stallsAt(0.9) && !stallsAt(0.8) && !stallsAt(0.7) && !stallsAt(0.75));
        QVERIFY(!stallsAt(0.95, {{kRescoredKey, true}}) && !stallsAt(0.9) && !stallsAt(0.9));
        QVERIFY(stallsAt(0.9));
    }

    void theBestEvaluationIsThatOfTheKeptModel() {
        RunHistory history;
        const auto bestAfter = [&history](const Event& event) {
            history.apply({.event = event});
            return history.bestEvaluation()->step;
        };
        QCOMPARE(bestAfter(EvalEvent{.step = 0, .wer = 0.1}), 0);
        QCOMPARE(bestAfter(EvalEvent{.step = 4, .loss = 1, .wer = 0.5, .best = true}), 4);
        QCOMPARE(bestAfter(EvalEvent{.step = 6, .loss = 2, .wer = 0.2}), 4);
        QCOMPARE(bestAfter(StartEvent{.step = 2, .totalSteps = 9}), 4);
        QCOMPARE(bestAfter(EvalEvent{.step = 3, .loss = 0.5, .wer = 0.6, .best = true}), 3);
    }

    void scoresOnTrainingDataSaySo() {
        std::vector<Prediction> predictions(4, {.text = "a b", .predictedText = "a b"});
        QCOMPARE(describeHeadline(scorePredictions(predictions)), "WER 0.00 %");
        predictions[0].isTrainedOn = predictions[1].isTrainedOn = true;
        QCOMPARE(describeHeadline(scorePredictions(predictions)),
                 "WER 0.00 % (2 of 4 clips are training data)");
        predictions.resize(2);
        QCOMPARE(describeScores(scorePredictions(predictions)), "WER 0.00 %, CER 0.00 % (training data)");
    }

    void seenAndUnseenWordsAddUpToTheWhole() {
        Random random(RandomKey(16));
        ClipSet set;
        for (int index = 0; index < 200; ++index) {
            ScoredClip& clip = set.clips.emplace_back();
            clip.text = randomText(random, random.below(6), "ab", 2);
            clip.predictedText = randomText(random, random.below(6), "abc", 6);
            countErrorsOf(clip, Target::Transcript);
        }
        EditCounts words;
        double characterErrors = 0;
        double characters = 0;
        EditCounts allCharacters;
        const TrainingWords seen = {"A", "AB", "BB"};
        for (const ScoredClip& clip : set.clips) {
            allCharacters += clip.characterEdits;
        }
        // A word's characters are its letters, and the space after it.
        std::array<double, 3> lengths{};
        for (const ScoredClip& clip : set.clips) {
            const std::vector<std::string> said = splitIntoWords(clip.text);
            for (const std::string& word : said) {
                lengths.at(seen.contains(searchForm(word)) ? 0 : 1) +=
                    static_cast<double>(word.size()) + (&word == &said.back() ? 0 : 1);
            }
        }
        const Breakdown parts = breakDownByFamiliarity(set, seen);
        QCOMPARE(parts.slices.size(), 3U);
        for (size_t part = 0; part < 2; ++part) {
            words += parts.slices[part].words;
            characterErrors += parts.slices[part].cer.value * lengths.at(part);
            characters += lengths.at(part);
        }
        words += parts.slices[2].words;
        for (const Spot& spot : parts.slices[2].spots) {
            characterErrors += static_cast<double>(set.clips[spot.clip].predictedText.size());
        }
        QCOMPARE(words.rate(), sliceOfAll(set).wer.value);
        QCOMPARE(characterErrors / characters, allCharacters.rate());
    }
};

WAVTUNE_TEST_SUITE(BestModelTest)

}  // namespace wavtune::test

#include "best_model_test.moc"
