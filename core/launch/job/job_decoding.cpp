#include "core/launch/job/job_decoding.h"

#include "core/base/error.h"
#include "core/base/reporter.h"
#include "core/eval/decoding/lexicon.h"
#include "core/eval/logits/label_doubt.h"
#include "core/speech/audio/audio.h"

namespace wavtune::launch {
namespace {

/// For one evaluation: 46 hours of audio with 32 classes.
constexpr double kLogitBudgetBytes = 1024 * kMiB;

double frameSecondsOf(const Job& job) {
    return static_cast<double>(job.config().hop()) / speech::kSampleRate;
}

/// A starting model's own language model is of the text that it was trained on before.
eval::Decoder decoderOf(const Job& job, Reporter& reporter) {
    if (config::taskOf(job.options).target == config::Target::Label) {
        if (job.options.has("language_model") || !job.options.list("hotwords").empty()) {
            throw InputError("a classifier writes no text; leave out --language_model and --hotwords");
        }
        return eval::Decoder(speech::Vocabulary());
    }
    return eval::Decoder::fromSettings(job.settings().decoding, job.train.empty() ? job.weightsFolder : "",
                                       job.model.vocabulary, reporter);
}

eval::Decoder quietDecoderOf(const Job& job) {
    SilentReporter toldAlready;
    return decoderOf(job, toldAlready);
}

/// With the run's language model, or else with one of the letters of its transcripts. A model learns little
/// from its own greedy output.
eval::Decoder labellingDecoderOf(const Job& job) {
    if (eval::Decoder own = quietDecoderOf(job); !own.isGreedy() && own.lexicon()->ngrams() != nullptr) {
        return own;
    }
    constexpr size_t kMostTexts = 50'000;
    std::vector<std::string> texts(std::min(job.train.size(), kMostTexts));
    std::ranges::transform(std::span(job.train).first(texts.size()), texts.begin(), &data::Clip::text);
    const speech::Vocabulary& vocabulary = job.model.vocabulary;
    // The bonus keeps the language model from favouring the shortest text.
    return {vocabulary,
            std::make_shared<eval::Lexicon>(vocabulary, eval::LetterModel(vocabulary, texts)),
            {.width = 24, .alpha = 1.1, .beta = 1.3}};
}

bool keepsLogits(const Job& job, const std::vector<data::Clip>& clips) {
    if (config::taskOf(job.options).target == config::Target::Label) {
        return false;
    }
    if (job.options.has("save_logits")) {
        return job.options.flag("save_logits");
    }
    const auto frameBytes = static_cast<double>(job.model.vocabulary.size() * sizeof(float));
    return secondsOf(clips) / frameSecondsOf(job) * frameBytes <= kLogitBudgetBytes;
}

void takeTranscript(speech::Transcript transcript, train::Prediction& prediction) {
    prediction.predictedText = std::move(transcript.text);
    prediction.words = std::move(transcript.words);
    prediction.confidence = transcript.confidence;
}

}  // namespace

void checkDecoding(const Job& job, Reporter& reporter) {
    if (job.eval.empty()) {
        return;
    }
    if (const eval::Decoder decoder = decoderOf(job, reporter); !decoder.isGreedy()) {
        std::vector<std::string> texts(job.eval.size());
        std::ranges::transform(job.eval, texts.begin(), &data::Clip::text);
        eval::warnOfMemorisedText(*decoder.lexicon(), texts, reporter);
    }
}

JobDecoder::JobDecoder(const Job& job, int64_t rank, bool labels)
    : job_(job),
      rank_(rank),
      labels_(labels),
      secondsPerFrame_(frameSecondsOf(job)),
      decoder_(labels ? labellingDecoderOf(job) : quietDecoderOf(job)) {
    if (job.train.empty() && !job.options.list("recordings").empty()) {
        drafts_.emplace(job.folder(), rank);
    }
}

void JobDecoder::handOver(int64_t clip, const train::Prediction& prediction, eval::SparseFrames frames) {
    if (drafts_) {
        drafts_->add(clip, {prediction, std::move(frames)});
    }
}

void JobDecoder::beginEvaluation(const std::vector<data::Clip>& clips) {
    hasReferences_ = std::ranges::any_of(clips, [](const data::Clip& clip) { return !clip.text.empty(); });
    spool_.reset();
    fs::remove(job_.folder().logitSpool(rank_));  // A killed run may have left one.
    if (!labels_ && keepsLogits(job_, clips)) {
        spool_.emplace(job_.folder(), rank_);
    }
}

void JobDecoder::decode(int64_t clip, std::span<const float> values, train::Prediction& prediction) {
    const speech::Vocabulary& vocabulary = job_.model.vocabulary;
    const speech::LogProbs logProbs{{values.begin(), values.end()}, vocabulary.size(), secondsPerFrame_};
    takeTranscript(decoder_.decode(logProbs), prediction);
    if (!decoder_.isGreedy()) {
        prediction.greedyText = eval::decodeGreedily(vocabulary, logProbs).text;
    }
    if (hasReferences_) {
        eval::LabelDoubt doubt = eval::doubtLabel(logProbs, prediction.text, vocabulary);
        prediction.doubt = doubt.score;
        prediction.suspects = std::move(doubt.suspects);
    }
    if (spool_) {
        spool_->add(clip, logProbs);
    }
    if (drafts_) {
        eval::SparseFrames frames;
        frames.add(logProbs);
        handOver(clip, prediction, std::move(frames));
    }
}

void JobDecoder::decodeChunk(const train::Chunk& chunk, std::span<const float> values,
                             train::Prediction& prediction) {
    const speech::Vocabulary& vocabulary = job_.model.vocabulary;
    if (chunk.firstFrame == 0 || !longClip_) {
        longClip_ =
            LongClip{train::FrameStitcher(vocabulary), decoder_.beginReading(),
                     decoder_.isGreedy() ? nullptr : std::make_unique<eval::GreedyReading>(vocabulary)};
    }
    LongClip& clip = *longClip_;
    const speech::LogProbs settled =
        clip.stitcher.add(chunk, {{values.begin(), values.end()}, vocabulary.size(), secondsPerFrame_});
    clip.reading->add(settled);
    if (clip.greedyReading) {
        clip.greedyReading->add(settled);
    }
    if (spool_) {
        spool_->add(chunk.clip, settled, chunk.isLast);
    }
    if (drafts_) {
        clip.frames.add(settled);
    }
    if (chunk.isLast) {
        takeTranscript(clip.reading->finish(), prediction);
        if (clip.greedyReading) {
            prediction.greedyText = clip.greedyReading->finish().text;
        }
        handOver(chunk.clip, prediction, std::move(clip.frames));
    }
}

void JobDecoder::endEvaluation() {
    if (spool_) {
        spool_->close();
    }
}

void storeLogits(const Job& job, const fs::path& predictionsFile,
                 const std::vector<train::Prediction>& predictions) {
    const fs::path file = eval::logitsFileOf(predictionsFile);
    fs::remove(file);
    const eval::SpooledLogits spooled(job.folder(), std::ssize(job.devices), job.model.vocabulary.size(),
                                      frameSecondsOf(job));
    if (const std::vector<speech::FrameSource> clips = spooled.clips(); clips.size() == predictions.size()) {
        eval::writeLogits(file, predictions, job.model.vocabulary, frameSecondsOf(job),
                          [&clips](int64_t clip) { return clips[clip]; });
    }
}

}  // namespace wavtune::launch
