#include "core/data/check/suspects.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include <unicode/uchar.h>

#include "core/base/format.h"
#include "core/base/random.h"
#include "core/base/stop_signal.h"
#include "core/base/unicode.h"
#include "core/data/labelling/scripts.h"

namespace wavtune::data {
namespace {

class SuspectFinder {
public:
    SuspectFinder(std::span<const ListedClip> clips, Units units) : clips_(clips), units_(units) {}

    std::vector<Suspect> findAll() {
        findDuplicates();
        findSharedSpeakers();
        findUnseenUnits();
        if (units_ == Units::Characters) {
            findDigits();
        }
        if (units_ != Units::Classes) {
            findUnlikelyRates();
        }
        std::ranges::stable_sort(suspects_, {},
                                 [](const Suspect& one) { return std::pair(one.problem.kind, one.index); });
        return std::move(suspects_);
    }

private:
    void add(const ListedClip& listed, ProblemKind kind, const std::string& reason) {
        suspects_.push_back({static_cast<size_t>(&listed - clips_.data()),
                             {listed.clip->file, listed.clip->row, printable(reason), kind}});
    }

    void findDuplicates() {
        std::unordered_map<uint64_t, const ListedClip*> originals;
        for (const ListedClip& listed : clips_) {
            const ListedClip*& original = originals.try_emplace(listed.sound, &listed).first->second;
            original = listed.inEvaluation && !original->inEvaluation ? &listed : original;
        }
        constexpr const char* kRemedy = "so the scores will look too good; remove it from training";
        for (const ListedClip& listed : clips_) {
            const ListedClip& original = *originals.at(listed.sound);
            if (&original == &listed) {
                if (listed.inTraining && listed.inEvaluation) {
                    add(listed, ProblemKind::SharedClip,
                        fmt::format("{} is listed for evaluation too, {}", listed.clip->audio, kRemedy));
                }
                continue;
            }
            const std::string same = fmt::format("{} is the same audio as {}:{}", listed.clip->audio,
                                                 original.clip->file.str(), original.clip->row);
            if (listed.inTraining && original.inEvaluation) {
                add(listed, ProblemKind::SharedClip, fmt::format("{} in evaluation, {}", same, kRemedy));
            } else {
                const bool agree = listed.text == original.text && listed.clip->label == original.clip->label;
                add(listed, ProblemKind::DuplicateAudio,
                    same + (agree ? "; keep one" : ", which says something else; keep the right one"));
            }
        }
    }

    void findSharedSpeakers() {
        std::map<std::string_view, int64_t> trained;
        for (const ListedClip& listed : clips_) {
            if (listed.inTraining && !listed.clip->speaker.empty()) {
                ++trained[listed.clip->speaker];
            }
        }
        for (const ListedClip& listed : clips_) {
            if (const auto found = trained.find(listed.clip->speaker);
                listed.inEvaluation && found != trained.end()) {
                add(listed, ProblemKind::SharedSpeaker,
                    fmt::format(
                        "the speaker {:.40} also has {}, so expect more errors on new voices than the "
                        "scores show",
                        found->first, countOf(found->second, "training clip")));
                trained.erase(found);
            }
        }
    }

    /// The characters or phonemes of a clip, without spaces; or its class.
    std::vector<std::string_view> unitsOf(const ListedClip& listed) const {
        if (units_ != Units::Characters) {
            return units_ == Units::Phonemes ? splitAtWhiteSpace(listed.text)
                                             : std::vector<std::string_view>{listed.clip->label};
        }
        std::vector<std::string_view> characters;
        characters.reserve(listed.text.size());
        for (std::string_view rest = listed.text; !rest.empty();) {
            const auto* end =
                std::find_if(rest.begin() + 1, rest.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
            if (rest.front() != ' ') {
                characters.emplace_back(rest.begin(), end);
            }
            rest = {end, rest.end()};
        }
        return characters;
    }

    void findUnseenUnits() {
        if (std::ranges::none_of(clips_, &ListedClip::inTraining)) {
            return;
        }
        std::unordered_set<std::string_view> unseen;
        for (const ListedClip& listed : clips_) {
            if (listed.inEvaluation) {
                std::ranges::copy(unitsOf(listed), std::inserter(unseen, unseen.end()));
            }
        }
        for (const auto* listed = clips_.data(); listed != clips_.data() + clips_.size() && !unseen.empty();
             ++listed) {
            for (const std::string_view unit :
                 listed->inTraining ? unitsOf(*listed) : std::vector<std::string_view>()) {
                unseen.erase(unit);
            }
        }
        for (const ListedClip& listed : clips_) {
            std::set<std::string> own;
            for (const std::string_view unit :
                 listed.inEvaluation ? unitsOf(listed) : std::vector<std::string_view>()) {
                if (unseen.contains(unit)) {
                    own.emplace(unit);
                }
            }
            if (!own.empty()) {
                add(listed,
                    units_ == Units::Classes ? ProblemKind::UnseenClass : ProblemKind::UnseenCharacters,
                    fmt::format("no training clip has {}; check the spelling, or add examples",
                                listTextUnits(own)));
            }
        }
    }

    void findDigits() {
        const auto hasDigit = [](std::string_view word) {
            return std::ranges::any_of(
                toCodePoints(word), [](char32_t each) { return u_isdigit(static_cast<UChar32>(each)) != 0; });
        };
        for (const ListedClip& listed : clips_) {
            throwIfStopped();
            if (hasDigit(listed.text)) {
                const std::vector<std::string_view> words = splitAtWhiteSpace(listed.text);
                add(listed, ProblemKind::Digits,
                    fmt::format("the transcript has '{:.40}'; write numbers as they are spoken",
                                *std::ranges::find_if(words, hasDigit)));
            }
        }
    }

    /// Against the corpus's own median, since a script may spell a syllable with one character or with five.
    void findUnlikelyRates() {
        constexpr size_t kLeastForMedian = 10;
        constexpr double kUsualRate = 12;  // characters a second, in English
        constexpr double kFastestRate = 30;
        constexpr double kLeastUnits = 15;   // A single word may be said very fast,
        constexpr double kLeastSeconds = 3;  // or have a pause around it.
        std::vector<double> rates;
        rates.reserve(clips_.size());
        for (const ListedClip& listed : clips_) {
            rates.push_back(static_cast<double>(unitsOf(listed).size()) / listed.clip->duration);
        }
        std::vector<double> sorted = rates;
        std::ranges::sort(sorted);
        const double usual = sorted.size() >= kLeastForMedian ? sorted[sorted.size() / 2] : kUsualRate;
        for (size_t index = 0; index < rates.size(); ++index) {
            const double seconds = clips_[index].clip->duration;
            const double units = rates[index] * seconds;
            const bool isLong = rates[index] > std::min(kFastestRate, 3 * usual) && units >= kLeastUnits;
            if (isLong || (rates[index] < usual / 5 && seconds >= kLeastSeconds)) {
                add(clips_[index], ProblemKind::SpeechRate,
                    fmt::format(
                        "the transcript is far too {} for the {:.2f} s of {}, at {:.1f} {} a second where "
                        "{:.1f} is usual; check that they belong together",
                        isLong ? "long" : "short", seconds, clips_[index].clip->audio, rates[index],
                        units_ == Units::Phonemes ? "phonemes" : "characters", usual));
            }
        }
    }

    std::span<const ListedClip> clips_;
    Units units_;
    std::vector<Suspect> suspects_;
};

}  // namespace

std::vector<Suspect> findSuspects(std::span<const ListedClip> clips, Units units) {
    return SuspectFinder(clips, units).findAll();
}

uint64_t placeOf(const Clip& clip) {
    return RandomKey(std::hash<std::string>()(clip.audio))
        .with(std::llround(clip.offset * speech::kSampleRate))
        .with(clip.isSegment ? std::llround(clip.duration * speech::kSampleRate) : 0)
        .bits();
}

std::vector<ClassCount> countClasses(std::span<const ListedClip> clips) {
    std::map<std::string_view, ClassCount> byLabel;
    for (const ListedClip& listed : clips) {
        ClassCount& count = byLabel[listed.clip->label];
        ++count.clips;
        count.inEvaluation += listed.inEvaluation ? 1 : 0;
    }
    byLabel.erase("");
    std::vector<ClassCount> classes;
    classes.reserve(byLabel.size());
    for (const auto& [label, count] : byLabel) {
        classes.push_back({std::string(label), count.clips, count.inEvaluation});
    }
    return classes;
}

}  // namespace wavtune::data
