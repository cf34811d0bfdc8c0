#include "model/inference/predictor.h"

#include <malloc.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/eval/logits/ctc_loss.h"
#include "core/launch/job/evaluation.h"
#include "core/launch/results/run_recorder.h"
#include "core/launch/workers/worker_link.h"
#include "core/speech/network/graph_builder.h"
#include "model/inference/engine.h"
#include "model/inference/onnx_session.h"

namespace wavtune::inference {
namespace {

/// From a clip's input to its logits, with so many threads.
using Forward = std::function<std::vector<float>(const train::LoadedClip& clip, int64_t threads)>;

Forward loadNetwork(const launch::Job& job, const speech::ModelConfig& config) {
    const auto inputOf = [&config](const train::LoadedClip& clip) {
        return std::span(config.takesSamples() ? clip.samples : clip.features);
    };
    if (!job.onnxFile.empty()) {
        return [=, &config, session = std::make_shared<OnnxSession>(job.onnxFile, config)](
                   const train::LoadedClip& clip, int64_t) {
            return session->run(inputOf(clip), config.framesOf(std::ssize(clip.samples)));
        };
    }
    const speech::InitialWeights weights = job.initialWeights();
    const auto engine =
        std::make_shared<Engine>(speech::graph::describeNetwork(config, weights), job.state.engine.precision);
    return
        [=](const train::LoadedClip& clip, int64_t threads) { return engine->run(inputOf(clip), threads); };
}

class Predictor {
public:
    explicit Predictor(const launch::Job& job) : job_(job) {}

    void run() {
        launch::RunRecorder recorder(job_, events_, {});
        if (const Stopwatch clock; !job_.eval.empty()) {
            const std::vector<train::Prediction> predictions = predict(job_.eval);
            recorder.recordEvaluation(predictions, clock.seconds());
        }
        for (const launch::NamedSet& set : job_.otherSets) {
            const Stopwatch clock;
            const std::vector<train::Prediction> predictions = predict(set.clips);
            recorder.recordOtherSet(set.name, predictions, clock.seconds());
        }
        recorder.finish();
    }

private:
    struct Output {
        train::LoadedClip clip;
        speech::LogProbs logProbs;
        double loss = INFINITY;
    };

    /// Each thread takes a chunk of its own for as long as there are enough, and they are decoded in order.
    std::vector<train::Prediction> predict(const std::vector<data::Clip>& clips) {
        launch::Evaluation evaluation(job_, clips, /*rank=*/0);
        const train::ClipLoader loader(evaluation.sounds(), job_.model, /*threads=*/0);
        const int64_t count = std::ssize(evaluation.sounds());
        launch::Evaluation::Collected collected;
        int64_t begun = 0;
        const auto next = [&](tbb::flow_control& flow) {
            if (begun == count || stopSignal() != 0) {
                flow.stop();
            }
            return begun++;
        };
        const auto compute = [&](int64_t index) {
            Output output{loader.load(index)};
            if (evaluation.canRun(output.clip)) {
                infer(output, divideUp(threads_, count - index), evaluation.hasReferences());
            }
            return output;
        };
        const auto decode = [&](const Output& output) {
            evaluation.canRun(output.clip)
                ? evaluation.take(output.clip.index, output.logProbs.values, output.loss, collected)
                : evaluation.passOver(output.clip, collected);
            evaluation.joinChunks(std::exchange(collected.chunks, {}), collected);
            events_.progress(evaluation.progressAt(output.clip.index + 1));
        };

        beginActivity("running the model");
        evaluation.begin();
        events_.progress(evaluation.progressAt(0));
        // Short clips go on while a long one before them is not done.
        constexpr int64_t kChunksPerThread = 4;
        tbb::parallel_pipeline(kChunksPerThread * threads_,
                               tbb::make_filter<void, int64_t>(tbb::filter_mode::serial_in_order, next) &
                                   tbb::make_filter<int64_t, Output>(tbb::filter_mode::parallel, compute) &
                                   tbb::make_filter<Output, void>(tbb::filter_mode::serial_in_order, decode));
        throwIfStopped();
        evaluation.end();
        for (const data::Problem& problem : collected.unusable) {
            events_.warning("Set aside " + data::describeProblem(problem));
        }
        return launch::Evaluation::inOrder(std::move(collected.results));
    }

    void infer(Output& output, int64_t threads, bool needsLoss) const {
        // A thread that waits for its tiles would otherwise begin a second clip, and hold the memory of both.
        tbb::this_task_arena::isolate([&] {
            output.logProbs = {forward_(output.clip, threads), config_.classes};
        });
        eval::applyLogSoftmax(output.logProbs.values, config_.classes);
        if (const std::vector<int64_t>& labels = output.clip.labels;
            needsLoss && !config_.task->poolsFrames) {
            output.loss = eval::ctcLoss(output.logProbs, labels, job_.model.vocabulary.blank()) /
                          (averagesLoss_ ? std::max(1.0, static_cast<double>(labels.size())) : 1);
        }
    }

    const launch::Job& job_;
    speech::ModelConfig config_ = job_.config();
    bool averagesLoss_ = job_.settings().worker.averagesLoss;
    int64_t threads_ = tbb::this_task_arena::max_concurrency();
    train::EventWriter events_{job_.folder().events()};
    Forward forward_ = loadNetwork(job_, config_);
};

/// By default glibc hands each large block back to the kernel, and the next one is faulted in page by page.
void keepFreedMemory() {
    mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
    mallopt(M_TRIM_THRESHOLD, 64 * kMiB);
}

}  // namespace

int runPredictor() {
    const launch::WorkerSetup setup = launch::WorkerSetup::fromEnvironment();
    catchStopSignals();
    launch::WorkerLink link(setup);
    try {
        link.reportJoined();
        keepFreedMemory();
        beginActivity("loading the weights");
        // It is the usual way to share a machine, and the other worker obeys it too.
        const int threads = std::atoi(environmentValue("OMP_NUM_THREADS").c_str());
        tbb::task_arena(threads > 0 ? std::min(threads, launch::ownCores()) : launch::ownCores())
            .execute([&] { Predictor(link.receiveJob()).run(); });
        return 0;
    } catch (const Stopped& stop) {
        return exitStatusOf(stop);
    } catch (const std::exception& error) {
        link.fail(error);
    }
}

}  // namespace wavtune::inference
