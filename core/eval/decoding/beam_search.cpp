#include "core/eval/decoding/beam_search.h"

#include <cmath>
#include <numbers>

#include "core/base/random.h"
#include "core/eval/decoding/lexicon.h"

namespace wavtune::eval {
namespace {

/// A token with a lower log-prob extends no hypothesis, unless it is the frame's argmax.
constexpr float kTokenMinLogProb = -5;
/// A hypothesis that is this many nats behind the best is pruned, even if the beam is not full.
constexpr double kBeamThreshold = 10;
/// Past this many letters, the penalty of an unknown partial word grows with its length.
constexpr double kUsualWordLetters = 6;

/// The finished words of a hypothesis, as a linked list from the last one. Hypotheses share common prefixes.
struct WordHistory {
    speech::Word word;
    std::shared_ptr<WordHistory> before;
    NgramModel::Context context;
    uint64_t contextHash = 0;
    double score = 0;  ///< the total from the language model and the hot words

    // The list is freed in a loop, because recursion over a long recording would overflow the stack.
    ~WordHistory() {
        while (before.use_count() == 1) {
            before = std::move(before->before);
        }
    }
};

/// The unfinished last word of a hypothesis.
struct PartialWord {
    speech::Word word;
    uint64_t hash = 0;
    int64_t letters = 0;
    int64_t frames = 0;
    WordList::Range known;  ///< the words that it may become
    WordList::Range hot;
    double lookahead = 0;  ///< an estimate of its score, used until the word ends
};

struct Hypothesis {
    std::shared_ptr<WordHistory> history;
    PartialWord partial;
    uint64_t prefixHash = 0;
    int64_t lastId = 0;  ///< the class of the last frame
    double acoustic = 0;
    NgramModel::Context letterContext;
    double letterScore = 0;  ///< the total from the model of letters

    double total() const { return acoustic + letterScore + history->score + partial.lookahead; }
};

uint64_t hashWith(uint64_t hash, uint64_t part) {
    return scramble(hash * 0x9E3779B97F4A7C15 + part + 1);
}

class BeamSearch : public Reading {
public:
    BeamSearch(const speech::Vocabulary& vocabulary, const Lexicon& lexicon, const BeamSettings& settings)
        : vocabulary_(vocabulary),
          lexicon_(lexicon),
          ngrams_(lexicon.ngrams()),
          settings_(settings),
          blank_(vocabulary.blank()),
          delimiter_(vocabulary.find(vocabulary.special().delimiter).value_or(-1)) {
        const auto root = std::make_shared<WordHistory>();
        if (ngrams_ != nullptr) {
            root->context = settings.scoresBoundaries ? ngrams_->sentenceStart() : ngrams_->noContext();
        }
        beam_.push_back({.history = root, .partial = noWord(), .lastId = blank_});
        if (const auto& letters = lexicon.letters()) {
            beam_.front().letterContext = letters->sentenceStart();
        }
    }

    void add(const speech::LogProbs& logProbs) override {
        secondsPerFrame_ = logProbs.secondsPerFrame;
        for (int64_t index = 0; index < logProbs.frames(); ++index, ++frame_) {
            const std::span<const float> frame = logProbs.frame(index);
            const int64_t best = logProbs.likeliest(index);
            ids_.clear();
            for (int64_t id = 0; id < logProbs.classes; ++id) {
                if (id == best || frame[id] >= kTokenMinLogProb) {
                    ids_.push_back(id);
                }
            }
            // Most frames are a certain blank after another, which changes no hypothesis's rank.
            const bool wasCertainBlank = std::exchange(isCertainBlank_, ids_.size() == 1 && best == blank_);
            if (wasCertainBlank && isCertainBlank_) {
                continue;
            }
            candidates_.clear();
            for (const int64_t id : ids_) {
                for (const Hypothesis& hypothesis : beam_) {
                    extend(candidates_.emplace_back(hypothesis), id, speech::finiteLogProb(frame[id]));
                }
            }
            mergeEqualPrefixes();
            prune();
        }
    }

    speech::Transcript finish() override {
        candidates_ = std::move(beam_);
        for (Hypothesis& hypothesis : candidates_) {
            extend(hypothesis, delimiter_, 0);
            if (ngrams_ != nullptr && settings_.scoresBoundaries) {
                hypothesis.partial.lookahead =
                    weighted(ngrams_->scoreSentenceEnd(hypothesis.history->context));
            }
        }
        mergeEqualPrefixes();
        prune();

        speech::Transcript transcript;
        for (const WordHistory* history = beam_.front().history.get(); history->before;
             history = history->before.get()) {
            transcript.words.push_back(history->word);
        }
        std::ranges::reverse(transcript.words);
        for (const speech::Word& word : transcript.words) {
            transcript.text += (transcript.text.empty() ? "" : " ") + word.text;
        }
        speech::finishTranscript(transcript, vocabulary_);
        return transcript;
    }

private:
    PartialWord noWord() const { return {.known = lexicon_.known().all(), .hot = lexicon_.hot().all()}; }
    double weighted(double log10Probability) const {
        return settings_.alpha * log10Probability * std::numbers::ln10;
    }

    void extend(Hypothesis& hypothesis, int64_t id, float logProb) const {
        hypothesis.acoustic += logProb;
        const bool repeats = std::exchange(hypothesis.lastId, id) == id;
        PartialWord& partial = hypothesis.partial;
        if (id == delimiter_ && partial.letters > 0) {
            extendPrefix(hypothesis, id);
            hypothesis.history = finishWord(std::exchange(partial, noWord()), hypothesis.history);
        } else if (id != delimiter_ && id != blank_) {
            if (!repeats) {
                if (vocabulary_.hasPhonemes() && partial.letters > 0) {
                    hypothesis.history = finishWord(std::exchange(partial, noWord()), hypothesis.history);
                }
                extendPrefix(hypothesis, id);
                addLetter(partial, id);
            }
            if (partial.frames++ == 0) {
                partial.word.start = static_cast<double>(frame_) * secondsPerFrame_;
            }
            partial.word.end = static_cast<double>(frame_ + 1) * secondsPerFrame_;
            partial.word.confidence +=
                (std::exp(logProb) - partial.word.confidence) / static_cast<double>(partial.frames);
        }
    }

    void extendPrefix(Hypothesis& hypothesis, int64_t id) const {
        hypothesis.prefixHash = hashWith(hypothesis.prefixHash, id);
        if (const auto& letters = lexicon_.letters(); letters && id >= 0) {
            const NgramModel::Step step = letters->score(hypothesis.letterContext, id);
            hypothesis.letterContext = step.context;
            hypothesis.letterScore += settings_.beta + weighted(step.log10Probability);
        }
    }

    void addLetter(PartialWord& partial, int64_t id) const {
        const std::string& letter = vocabulary_.token(id);
        std::string& text = partial.word.text;
        partial.known = WordList::narrow(partial.known, text.size(), letter);
        partial.hot = WordList::narrow(partial.hot, text.size(), letter);
        text += letter;
        partial.hash = hashWith(partial.hash, id);
        ++partial.letters;
        partial.lookahead = 0;
        if (!partial.hot.empty()) {
            const auto shortest = std::ranges::min_element(
                partial.hot, {}, [](const auto& entry) { return entry.text.size(); });
            partial.lookahead = settings_.hotWordWeight * static_cast<double>(text.size()) /
                                static_cast<double>(shortest->text.size());
        } else if (ngrams_ != nullptr && partial.known.empty()) {
            partial.lookahead = settings_.unknownWordOffset *
                                std::max(1.0, static_cast<double>(partial.letters) / kUsualWordLetters);
        }
    }

    std::shared_ptr<WordHistory> finishWord(PartialWord partial,
                                            const std::shared_ptr<WordHistory>& before) const {
        const size_t length = partial.word.text.size();
        const bool isHot = WordList::whole(partial.hot, length) != nullptr;
        auto history = std::make_shared<WordHistory>();
        history->score = before->score + (isHot ? settings_.hotWordWeight : 0);
        if (ngrams_ != nullptr) {
            const WordList::Entry* known = WordList::whole(partial.known, length);
            const NgramModel::Step step =
                ngrams_->score(before->context, known != nullptr ? known->id : NgramModel::kUnknown);
            history->score += settings_.beta + weighted(step.log10Probability +
                                                        (known != nullptr ? 0 : settings_.unknownWordOffset));
            history->context = step.context;
            history->contextHash = NgramModel::hashOf(step.context);
        }
        history->word = std::move(partial.word);
        history->before = before;
        return history;
    }

    /// Sums the probabilities of paths with the same prefix and last token, and keeps the word times of the
    /// most probable one. Fills `ranking_`.
    void mergeEqualPrefixes() {
        keys_.clear();
        for (size_t index = 0; index < candidates_.size(); ++index) {
            keys_.emplace_back(hashWith(~candidates_[index].prefixHash, candidates_[index].lastId), index);
        }
        std::ranges::sort(keys_);
        ranking_.clear();
        for (size_t first = 0, next = 0; first < keys_.size(); first = next) {
            size_t best = keys_[first].second;
            double sum = candidates_[best].acoustic;
            for (++next; next < keys_.size() && keys_[next].first == keys_[first].first; ++next) {
                const double other = candidates_[keys_[next].second].acoustic;
                sum = std::max(sum, other) + std::log1p(std::exp(-std::abs(sum - other)));
                best = other > candidates_[best].acoustic ? keys_[next].second : best;
            }
            candidates_[best].acoustic = sum;
            ranking_.emplace_back(-candidates_[best].total(), best);
        }
    }

    /// Prunes to the beam's width. Of hypotheses with the same language model state, partial word and last
    /// token, only the best is kept: the others can never overtake it, and would fill the beam on a long
    /// recording.
    void prune() {
        const double worst = std::ranges::min(ranking_).first + kBeamThreshold;
        std::erase_if(ranking_, [worst](const auto& entry) { return entry.first > worst; });
        std::ranges::sort(ranking_);
        beam_.clear();
        stateHashes_.clear();
        for (size_t place = 0; place < ranking_.size() && std::ssize(beam_) < settings_.width; ++place) {
            Hypothesis& candidate = candidates_[ranking_[place].second];
            const uint64_t stateHash = hashWith(
                lexicon_.letters() ? NgramModel::hashOf(candidate.letterContext)
                                   : hashWith(candidate.history->contextHash, candidate.partial.hash),
                candidate.lastId);
            if (std::ranges::find(stateHashes_, stateHash) == stateHashes_.end()) {
                stateHashes_.push_back(stateHash);
                beam_.push_back(std::move(candidate));
            }
        }
    }

    const speech::Vocabulary& vocabulary_;
    const Lexicon& lexicon_;
    const NgramModel* ngrams_;
    const BeamSettings& settings_;
    int64_t blank_;
    int64_t delimiter_;
    int64_t frame_ = 0;
    double secondsPerFrame_ = 0;
    bool isCertainBlank_ = false;
    std::vector<Hypothesis> beam_;  ///< the best first
    // These are members only so that their memory is reused from frame to frame.
    std::vector<int64_t> ids_;
    std::vector<Hypothesis> candidates_;
    std::vector<std::pair<uint64_t, size_t>> keys_;
    std::vector<std::pair<double, size_t>> ranking_;  ///< a candidate's cost and index
    std::vector<uint64_t> stateHashes_;
};

}  // namespace

std::unique_ptr<Reading> beginBeamSearch(const speech::Vocabulary& vocabulary, const Lexicon& lexicon,
                                         const BeamSettings& settings) {
    return std::make_unique<BeamSearch>(vocabulary, lexicon, settings);
}

}  // namespace wavtune::eval
