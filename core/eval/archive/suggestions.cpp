#include "core/eval/archive/suggestions.h"

#include <cmath>
#include <queue>
#include <set>
#include <unordered_map>

#include "core/base/unicode.h"

namespace wavtune::eval {
namespace {

constexpr size_t kMostSuggestions = 200;

/// What has been checked or suggested so far.
class Coverage {
public:
    void add(const Suggestion& line) {
        for (const std::u32string& trigram : trigramsOf(line.utterance)) {
            ++trigrams_[trigram];
        }
        voices_[voiceOf(line)] += line.utterance.end - line.utterance.start;
    }

    /// It only falls as more is added.
    double gainOf(const Suggestion& line) {
        // Opening a line takes a person time too, so the shortest lines are not the cheapest.
        constexpr double kOverheadSeconds = 1;
        constexpr double kHalvingSeconds = 120;
        double novelty = 0;
        for (const std::u32string& trigram : trigramsOf(line.utterance)) {
            novelty += 1 / std::sqrt(1 + trigrams_[trigram]);
        }
        return novelty / (line.utterance.end - line.utterance.start + kOverheadSeconds) /
               (1 + voices_[voiceOf(line)] / kHalvingSeconds);
    }

private:
    static std::set<std::u32string> trigramsOf(const Utterance& utterance) {
        const std::u32string text = toCodePoints(' ' + lowerCased(utterance.text()) + ' ');
        std::set<std::u32string> trigrams;
        for (size_t first = 0; first + 3 <= text.size(); ++first) {
            trigrams.insert(text.substr(first, 3));
        }
        return trigrams;
    }

    static const std::string& voiceOf(const Suggestion& line) {
        return line.utterance.speaker.empty() ? line.recording.id : line.utterance.speaker;
    }

    std::unordered_map<std::u32string, double> trigrams_;
    std::unordered_map<std::string, double> voices_;  ///< seconds
};

}  // namespace

std::vector<Suggestion> suggestWhatToCheck(const Archive& archive, Reporter& reporter) {
    Coverage coverage;
    std::vector<Suggestion> unchecked;
    const std::vector<Recording> recordings = archive.recordings();
    for (int64_t done = 0; const Recording& recording : recordings) {
        reporter.progress({"Reading transcripts", done++, std::ssize(recordings), "recordings"});
        for (Utterance& line :
             archive.transcriptOf(recording, archive.draftOf(recording).value_or(Draft()).utterances)
                 .utterances) {
            if (line.isChecked()) {
                coverage.add({recording, line});
            } else if (!line.words.empty()) {
                unchecked.push_back({recording, std::move(line)});
            }
        }
    }

    // A gain that was worked out earlier is an upper bound, so only the first in the queue needs a new one.
    std::priority_queue<std::pair<double, size_t>> queue;
    for (size_t index = 0; index < unchecked.size(); ++index) {
        queue.emplace(coverage.gainOf(unchecked[index]), index);
    }
    std::vector<Suggestion> suggestions;
    while (!queue.empty() && suggestions.size() < kMostSuggestions) {
        const auto [bound, index] = queue.top();
        queue.pop();
        if (const double gain = coverage.gainOf(unchecked[index]); gain < bound) {
            queue.emplace(gain, index);
        } else {
            coverage.add(suggestions.emplace_back(std::move(unchecked[index])));
        }
    }
    return suggestions;
}

}  // namespace wavtune::eval
