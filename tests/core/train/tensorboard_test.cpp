#include "core/train/run/tensorboard.h"

#include <cmath>

#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class TensorBoardTest : public QObject {
    Q_OBJECT

private slots:
    void tensorBoardReadsTheCurvesOfARunningWriter() {
        const Scratch scratch;
        TensorBoardWriter writer(scratch / "runs");
        writer.add(
            {100.5, StepEvent{.step = 1, .epoch = 0.25, .loss = 3.5, .learningRate = 0, .gradNorm = 2}});
        writer.add({101, InfoEvent{{"not a curve"}}});
        writer.add(
            {102,
             StepEvent{
                 .step = 200'000, .epoch = 7, .loss = NAN, .learningRate = 0.125, .gradNorm = INFINITY}});
        writer.add({103, EvalEvent{.step = 200'000, .loss = 1.5, .wer = 0.5, .cer = 0.0625, .runtime = 12}});

        const Json runs = askOracle("tensorboard_scalars.py", {{"folder", scratch / "runs"}});
        const Json expected = Json::parse(R"({
            "train/loss": [[100.5, 1, "3.5"], [102.0, 200000, "nan"]],
            "train/grad_norm": [[100.5, 1, "2.0"], [102.0, 200000, "inf"]],
            "train/learning_rate": [[100.5, 1, "0.0"], [102.0, 200000, "0.125"]],
            "train/epoch": [[100.5, 1, "0.25"], [102.0, 200000, "7.0"]],
            "eval/loss": [[103.0, 200000, "1.5"]],
            "eval/wer": [[103.0, 200000, "0.5"]],
            "eval/cer": [[103.0, 200000, "0.0625"]],
            "eval/runtime": [[103.0, 200000, "12.0"]]})");
        QCOMPARE(runs.size(), 1U);
        QCOMPARE(runs.front().dump(), expected.dump());
    }
};

WAVTUNE_TEST_SUITE(TensorBoardTest)

}  // namespace wavtune::test

#include "tensorboard_test.moc"
