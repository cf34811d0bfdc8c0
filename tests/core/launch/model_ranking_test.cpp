#include "core/launch/results/model_ranking.h"

#include "core/train/run/predictions.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ModelRankingTest : public QObject {
    Q_OBJECT

private slots:
    void classScoresAreThoseOfTheDefinitions() {
        std::vector<Prediction> predictions;
        for (const char* pair : {"aa", "aa", "ab", "bb", "bd", "ca"}) {
            predictions.push_back({.label = {pair[0]}, .predictedLabel = {pair[1]}});
        }
        const EvalEvent scores = scorePredictions(predictions);
        QCOMPARE(scores.accuracy.value(), 0.5);
        // Precision and recall are both 2/3 for a and 1/2 for b; c and d are never right.
        QCOMPARE(scores.f1.value(), (2.0 / 3 + 0.5 + 0 + 0) / 4);
    }

    void patienceRunsOutAsInHfsCallback() {
        Options options;
        options.set("task", "classification");
        options.set("early_stopping_patience", 2);
        options.set("early_stopping_threshold", 0.05);
        Json history = Json::array({{{"step", 0}, {"eval_accuracy", 0.99}}});
        std::string verdicts;
        // Small gains do not count, yet raise the bar.
        for (const double accuracy : {0.5, 0.4, 0.6, 0.64, 0.68}) {
            history.push_back({{"step", history.size()}, {"loss", 1.0}});
            history.push_back({{"step", history.size()}, {"eval_accuracy", accuracy}});
            verdicts += hasStalled(history, options) ? 'y' : 'n';
        }
        QCOMPARE(verdicts, "nnnny");
    }
};

WAVTUNE_TEST_SUITE(ModelRankingTest)

}  // namespace wavtune::test

#include "model_ranking_test.moc"
