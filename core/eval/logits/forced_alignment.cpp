#include "core/eval/logits/forced_alignment.h"

#include <algorithm>
#include <cmath>

#include "core/speech/scoring/error_rate.h"

namespace wavtune::eval {
namespace {

/// Backpointers are stored for this many frames at a time, and recomputed from the column before them.
constexpr int64_t kFramesPerBlock = 1024;
constexpr double kUnreachable = -std::numeric_limits<double>::infinity();

/// The scores of the band's states after a frame.
struct BandColumn {
    int64_t low = 0;  ///< the band's first state
    int64_t best = 0;
    std::vector<double> scores;
};

class Trellis {
public:
    Trellis(const LabelSequence& spelling, int64_t frames, const AlignmentSettings& settings)
        : frames_(frames),
          width_(std::min(spelling.states(), 2 * std::max<int64_t>(settings.band, 2) + 1)),
          strayCost_(settings.strayCost),
          blank_(spelling.blank),
          delimiter_(settings.allowsExtraDelimiters ? spelling.delimiter.value_or(blank_) : blank_),
          states_(spelling.states()) {
        const std::vector<int64_t>& words = spelling.wordOfLabel;
        const int64_t last = spelling.states() - 1;
        for (int64_t index = last; index >= 0; --index) {
            State& state = states_[index];
            state.id = spelling.classOf(index);
            state.maySkipBlank = index >= 3 && state.id != spelling.classOf(index - 2);
            state.isBetweenWords =
                index % 2 == 0 && (index == 0 || index == last || words[index / 2] != words[index / 2 - 1]);
            if (index < last - 1) {
                state.framesToEnd =
                    1 + states_[index + (states_[index + 2].maySkipBlank ? 2 : 1)].framesToEnd;
            }
        }
    }

    bool fits() const { return states_.front().framesToEnd <= frames_; }
    int64_t width() const { return width_; }

    BandColumn start() const {
        BandColumn column{.scores = std::vector(width_, kUnreachable)};
        column.scores.front() = 0;
        return column;
    }

    /// Advances `column` by one frame. `backpointers` gets each state's distance from its predecessor: 0 to
    /// 2.
    void advance(BandColumn& column, int64_t frame, std::span<const float> logProbs,
                 std::span<uint8_t> backpointers) {
        const int64_t low = std::clamp(column.best - width_ / 2, column.low, std::ssize(states_) - width_);
        // Padded, so that the loop needs no bounds: before_[i + 2] is the old score of state low + i.
        before_.assign(width_ + 2, kUnreachable);
        const int64_t kept = std::max(low - 2, column.low);
        std::copy(column.scores.begin() + (kept - column.low), column.scores.end(),
                  before_.begin() + (kept - low + 2));

        const float gap = betweenWords(logProbs);
        const int64_t framesLeft = frames_ - frame - 1;
        const State* states = &states_[low];
        const double* before = before_.data();
        double* scores = column.scores.data();
        double bestScore = kUnreachable;
        for (int64_t i = 0; i < width_; ++i) {
            const double stepped = before[i + 1];
            // NOLINTNEXTLINE(bugprone-narrowing-conversions): it misreads an infinite constant.
            const double skipped = states[i].maySkipBlank ? before[i] : kUnreachable;
            double score = before[i + 2];
            uint8_t move = 0;
            if (stepped > score) {
                score = stepped;
                move = 1;
            }
            if (skipped > score) {
                score = skipped;
                move = 2;
            }
            score += states[i].isBetweenWords ? gap : speech::finiteLogProb(logProbs[states[i].id]);
            // The band follows only states that can still reach the end, so it always gets there.
            if (score > bestScore && states[i].framesToEnd <= framesLeft) {
                bestScore = score;
                column.best = low + i;
            }
            scores[i] = score;
            backpointers[i] = move;
        }
        column.low = low;
    }

    float emission(int64_t state, std::span<const float> logProbs) const {
        return states_[state].isBetweenWords ? betweenWords(logProbs)
                                             : speech::finiteLogProb(logProbs[states_[state].id]);
    }

private:
    struct State {
        int64_t id = 0;
        int64_t framesToEnd = 0;
        bool maySkipBlank = false;
        bool isBetweenWords = false;
    };

    float betweenWords(std::span<const float> logProbs) const {
        return std::max({speech::finiteLogProb(logProbs[blank_]), speech::finiteLogProb(logProbs[delimiter_]),
                         static_cast<float>(speech::finiteLogProb(std::ranges::max(logProbs)) - strayCost_)});
    }

    int64_t frames_;
    int64_t width_;
    double strayCost_;
    int64_t blank_;
    int64_t delimiter_;
    std::vector<State> states_;
    std::vector<double> before_;
};

/// `frames` is the number of frames in `word`, including this one.
void extendOverFrame(speech::Word& word, int64_t frames, double start, double end, double probability) {
    word.start = frames == 1 ? start : word.start;
    word.end = end;
    word.confidence += (probability - word.confidence) / static_cast<double>(frames);
}

}  // namespace

LabelSequence::LabelSequence(std::string_view text, const speech::Vocabulary& vocabulary)
    : words(speech::splitIntoWords(text)),
      blank(vocabulary.blank()),
      delimiter(vocabulary.find(vocabulary.special().delimiter)) {
    for (int64_t word = 0; word < std::ssize(words); ++word) {
        const std::vector<int64_t> letters = vocabulary.encode(words[word]);
        if (delimiter && !labels.empty() && !letters.empty()) {
            labels.push_back(*delimiter);
            wordOfLabel.push_back(kNoWord);
        }
        labels.insert(labels.end(), letters.begin(), letters.end());
        wordOfLabel.resize(labels.size(), word);
    }
}

std::optional<std::vector<PathFrame>> forcePath(const speech::FrameSource& source,
                                                const LabelSequence& spelling,
                                                const AlignmentSettings& settings) {
    Trellis trellis(spelling, source.frames, settings);
    if (!trellis.fits()) {
        return std::nullopt;
    }
    const int64_t width = trellis.width();
    std::vector<uint8_t> backpointers(std::min(source.frames, kFramesPerBlock) * width);
    std::vector<int64_t> lows(kFramesPerBlock);
    const auto walkBlock = [&](int64_t block, BandColumn& column) {
        const int64_t first = block * kFramesPerBlock;
        speech::LogProbs logProbs = source.read(first, std::min(kFramesPerBlock, source.frames - first));
        for (int64_t i = 0; i < logProbs.frames(); ++i) {
            trellis.advance(column, first + i, logProbs.frame(i),
                            std::span(backpointers).subspan(i * width, width));
            lows[i] = column.low;
        }
        return logProbs;
    };

    const int64_t blocks = (source.frames + kFramesPerBlock - 1) / kFramesPerBlock;
    std::vector<BandColumn> starts = {trellis.start()};
    for (int64_t block = 0; block + 1 < blocks; ++block) {
        starts.push_back(starts.back());
        walkBlock(block, starts.back());
    }

    std::vector<PathFrame> path(source.frames);
    int64_t state = 0;
    for (int64_t block = blocks - 1; block >= 0; --block) {
        const speech::LogProbs logProbs = walkBlock(block, starts[block]);
        if (block == blocks - 1) {
            state = starts[block].best;
        }
        for (int64_t i = logProbs.frames() - 1; i >= 0; --i) {
            path[block * kFramesPerBlock + i] = {static_cast<int32_t>(state),
                                                 trellis.emission(state, logProbs.frame(i))};
            state -= backpointers[i * width + state - lows[i]];
        }
    }
    return path;
}

std::optional<ForcedAlignment> forceAlign(const speech::LogProbs& logProbs, std::string_view text,
                                          const speech::Vocabulary& vocabulary,
                                          const AlignmentSettings& settings) {
    return forceAlign(speech::framesOf(logProbs), text, vocabulary, settings);
}

std::optional<ForcedAlignment> forceAlign(const speech::FrameSource& source, std::string_view text,
                                          const speech::Vocabulary& vocabulary,
                                          const AlignmentSettings& settings) {
    const LabelSequence spelling(text, vocabulary);
    const std::optional<std::vector<PathFrame>> path = forcePath(source, spelling, settings);
    if (!path) {
        return std::nullopt;
    }
    return wordsAlong(*path, spelling, path->empty() ? 0 : source.read(0, 1).secondsPerFrame);
}

ForcedAlignment wordsAlong(const std::vector<PathFrame>& path, const LabelSequence& spelling,
                           double secondsPerFrame) {
    ForcedAlignment alignment{std::vector<speech::Word>(spelling.words.size())};
    std::vector<int64_t> wordFrames(spelling.words.size());
    for (size_t frame = 0; frame < path.size(); ++frame) {
        const auto [state, logProbability] = path[frame];
        alignment.logProbability += logProbability;
        if (state % 2 == 0 || spelling.wordOfLabel[state / 2] == LabelSequence::kNoWord) {
            continue;
        }
        const int64_t index = spelling.wordOfLabel[state / 2];
        extendOverFrame(alignment.words[index], ++wordFrames[index],
                        static_cast<double>(frame) * secondsPerFrame,
                        static_cast<double>(frame + 1) * secondsPerFrame, std::exp(logProbability));
    }
    for (size_t index = 0; index < alignment.words.size(); ++index) {
        speech::Word& word = alignment.words[index];
        word.text = spelling.words[index];
        if (wordFrames[index] == 0 && index > 0) {
            word.start = word.end = alignment.words[index - 1].end;
        }
    }
    return alignment;
}

}  // namespace wavtune::eval
