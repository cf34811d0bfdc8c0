#include "core/eval/decoding/beam_search.h"

#include <cmath>
#include <numbers>

#include "core/base/random.h"
#include "core/base/unicode.h"
#include "core/eval/decoding/lexicon.h"

namespace wavtune {
namespace {

/// A class that is less likely than this, and not the frame's likeliest, extends no hypothesis.
constexpr float kLeastTokenLogProb = -5;
/// A hypothesis that is this far behind the best is dropped, however much room the beam has.
constexpr double kBeamDepth = 10;
/// Past this many letters, the penalty of an unknown word grows with its length while it is being spelt.
constexpr double kUsualWordLetters = 6;

/// The finished words of a hypothesis, last first. Hypotheses share them.
struct Said {
    Word word;
    std::shared_ptr<Said> before;
    NgramModel::Context context;
    uint64_t contextHash = 0;
    double score = 0;  ///< all that the language model and the hot words have added

    // In a loop: the words of a day's recording would overflow the stack.
    ~Said() {
        while (before.use_count() == 1) {
            before = std::move(before->before);
        }
    }
};

/// The word that a hypothesis is spelling.
struct OpenWord {
    Word word;
    uint64_t hash = 0;
    int64_t letters = 0;
    int64_t frames = 0;
    WordList::Range known;  ///< the words that it may become
    WordList::Range hot;
    double outlook = 0;  ///< stands in for its score until it ends
};

struct Hypothesis {
    std::shared_ptr<Said> said;
    OpenWord open;
    uint64_t textHash = 0;
    int64_t lastId = 0;  ///< the class of the last frame
    double acoustic = 0;

    double total() const { return acoustic + said->score + open.outlook; }
};

uint64_t hashWith(uint64_t hash, uint64_t part) {
    return scramble(hash * 0x9E3779B97F4A7C15 + part + 1);
}

class BeamSearch : public Reading {
public:
    BeamSearch(const Vocabulary& vocabulary, const Lexicon& lexicon, const BeamSettings& settings)
        : vocabulary_(vocabulary),
          lexicon_(lexicon),
          ngrams_(lexicon.ngrams()),
          settings_(settings),
          blank_(vocabulary.blank()),
          delimiter_(vocabulary.find(vocabulary.special().delimiter).value_or(-1)) {
        const auto nothing = std::make_shared<Said>();
        if (ngrams_ != nullptr) {
            nothing->context = settings.scoresBoundaries ? ngrams_->sentenceStart() : ngrams_->noContext();
        }
        beam_.push_back({.said = nothing, .open = noWord(), .lastId = blank_});
    }

    void add(const LogProbs& logProbs) override {
        secondsPerFrame_ = logProbs.secondsPerFrame;
        for (int64_t index = 0; index < logProbs.frames(); ++index, ++frame_) {
            const std::span<const float> frame = logProbs.frame(index);
            const int64_t likeliest = logProbs.likeliest(index);
            ids_.clear();
            for (int64_t id = 0; id < logProbs.classes; ++id) {
                if (id == likeliest || frame[id] >= kLeastTokenLogProb) {
                    ids_.push_back(id);
                }
            }
            // Most frames are one more certain blank, which changes nothing.
            const bool wasCertainBlank =
                std::exchange(isCertainBlank_, ids_.size() == 1 && likeliest == blank_);
            if (wasCertainBlank && isCertainBlank_) {
                continue;
            }
            candidates_.clear();
            for (const int64_t id : ids_) {
                for (const Hypothesis& hypothesis : beam_) {
                    extend(candidates_.emplace_back(hypothesis), id, finiteLogProb(frame[id]));
                }
            }
            mergeEqualTexts();
            keepBest();
        }
    }

    Transcript finish() override {
        candidates_ = std::move(beam_);
        for (Hypothesis& hypothesis : candidates_) {
            extend(hypothesis, delimiter_, 0);
            if (ngrams_ != nullptr && settings_.scoresBoundaries) {
                hypothesis.open.outlook = weighted(ngrams_->scoreSentenceEnd(hypothesis.said->context));
            }
        }
        mergeEqualTexts();
        keepBest();

        Transcript transcript;
        for (const Said* said = beam_.front().said.get(); said->before; said = said->before.get()) {
            transcript.words.push_back(said->word);
        }
        std::ranges::reverse(transcript.words);
        for (Word& word : transcript.words) {
            word.text = vocabulary_.inTextCase(word.text);
            transcript.text += (transcript.text.empty() ? "" : " ") + word.text;
            transcript.confidence += word.confidence / static_cast<double>(transcript.words.size());
        }
        return transcript;
    }

private:
    OpenWord noWord() const { return {.known = lexicon_.known().all(), .hot = lexicon_.hot().all()}; }
    double weighted(double log10Probability) const {
        return settings_.alpha * log10Probability * std::numbers::ln10;
    }

    void extend(Hypothesis& hypothesis, int64_t id, float logProb) const {
        hypothesis.acoustic += logProb;
        const bool repeats = std::exchange(hypothesis.lastId, id) == id;
        OpenWord& open = hypothesis.open;
        if (id == delimiter_ && open.letters > 0) {
            hypothesis.textHash = hashWith(hypothesis.textHash, id);
            hypothesis.said = close(std::exchange(open, noWord()), hypothesis.said);
        } else if (id != delimiter_ && id != blank_) {
            if (!repeats) {
                if (vocabulary_.hasPhonemes() && open.letters > 0) {
                    hypothesis.said = close(std::exchange(open, noWord()), hypothesis.said);
                }
                hypothesis.textHash = hashWith(hypothesis.textHash, id);
                addLetter(open, id);
            }
            if (open.frames++ == 0) {
                open.word.start = static_cast<double>(frame_) * secondsPerFrame_;
            }
            open.word.end = static_cast<double>(frame_ + 1) * secondsPerFrame_;
            open.word.confidence +=
                (std::exp(logProb) - open.word.confidence) / static_cast<double>(open.frames);
        }
    }

    void addLetter(OpenWord& open, int64_t id) const {
        const std::string& letter = vocabulary_.token(id);
        std::string& text = open.word.text;
        open.known = WordList::narrow(open.known, text.size(), letter);
        open.hot = WordList::narrow(open.hot, text.size(), letter);
        text += letter;
        open.hash = hashWith(open.hash, id);
        ++open.letters;
        open.outlook = 0;
        if (!open.hot.empty()) {
            const auto shortest =
                std::ranges::min_element(open.hot, {}, [](const auto& entry) { return entry.text.size(); });
            open.outlook = settings_.hotWordWeight * static_cast<double>(text.size()) /
                           static_cast<double>(shortest->text.size());
        } else if (ngrams_ != nullptr && open.known.empty()) {
            open.outlook = settings_.unknownWordOffset *
                           std::max(1.0, static_cast<double>(open.letters) / kUsualWordLetters);
        }
    }

    std::shared_ptr<Said> close(OpenWord open, const std::shared_ptr<Said>& before) const {
        const size_t length = open.word.text.size();
        const bool isHot = WordList::whole(open.hot, length) != nullptr;
        auto said = std::make_shared<Said>();
        said->score = before->score + (isHot ? settings_.hotWordWeight : 0);
        if (ngrams_ != nullptr) {
            const WordList::Entry* known = WordList::whole(open.known, length);
            const NgramModel::Step step =
                ngrams_->score(before->context, known != nullptr ? known->id : NgramModel::kUnknown);
            said->score += settings_.beta + weighted(step.log10Probability +
                                                     (known != nullptr ? 0 : settings_.unknownWordOffset));
            said->context = step.context;
            said->contextHash = NgramModel::hashOf(step.context);
        }
        said->word = std::move(open.word);
        said->before = before;
        return said;
    }

    /// Paths that spell the same add up, and keep the times of the likelier. Fills `ranking_`.
    void mergeEqualTexts() {
        keys_.clear();
        for (size_t index = 0; index < candidates_.size(); ++index) {
            keys_.emplace_back(hashWith(~candidates_[index].textHash, candidates_[index].lastId), index);
        }
        std::ranges::sort(keys_);
        ranking_.clear();
        for (size_t first = 0, next = 0; first < keys_.size(); first = next) {
            size_t likeliest = keys_[first].second;
            double sum = candidates_[likeliest].acoustic;
            for (++next; next < keys_.size() && keys_[next].first == keys_[first].first; ++next) {
                const double other = candidates_[keys_[next].second].acoustic;
                sum = std::max(sum, other) + std::log1p(std::exp(-std::abs(sum - other)));
                likeliest = other > candidates_[likeliest].acoustic ? keys_[next].second : likeliest;
            }
            candidates_[likeliest].acoustic = sum;
            ranking_.emplace_back(-candidates_[likeliest].total(), likeliest);
        }
    }

    /// Of hypotheses that differ only in words that no longer count, the best can never be overtaken.
    /// Dropping the others leaves the beam room for real choices, however long the recording is.
    void keepBest() {
        const double worst = std::ranges::min(ranking_).first + kBeamDepth;
        std::erase_if(ranking_, [worst](const auto& entry) { return entry.first > worst; });
        std::ranges::sort(ranking_);
        beam_.clear();
        futures_.clear();
        for (size_t place = 0; place < ranking_.size() && std::ssize(beam_) < settings_.width; ++place) {
            Hypothesis& candidate = candidates_[ranking_[place].second];
            const uint64_t future =
                hashWith(hashWith(candidate.said->contextHash, candidate.open.hash), candidate.lastId);
            if (std::ranges::find(futures_, future) == futures_.end()) {
                futures_.push_back(future);
                beam_.push_back(std::move(candidate));
            }
        }
    }

    const Vocabulary& vocabulary_;
    const Lexicon& lexicon_;
    const NgramModel* ngrams_;
    const BeamSettings& settings_;
    int64_t blank_;
    int64_t delimiter_;
    int64_t frame_ = 0;
    double secondsPerFrame_ = 0;
    bool isCertainBlank_ = false;
    std::vector<Hypothesis> beam_;  ///< the best first
    // Kept from frame to frame only for their memory.
    std::vector<int64_t> ids_;
    std::vector<Hypothesis> candidates_;
    std::vector<std::pair<uint64_t, size_t>> keys_;
    std::vector<std::pair<double, size_t>> ranking_;  ///< a candidate's cost and index
    std::vector<uint64_t> futures_;
};

}  // namespace

std::unique_ptr<Reading> beginBeamSearch(const Vocabulary& vocabulary, const Lexicon& lexicon,
                                         const BeamSettings& settings) {
    return std::make_unique<BeamSearch>(vocabulary, lexicon, settings);
}

}  // namespace wavtune
