#include "core/launch/prepare/scored_clips.h"

#include <algorithm>

#include "core/data/clips/shared_sound.h"
#include "core/launch/job/job.h"
#include "core/launch/prepare/model_setup.h"

namespace wavtune {
namespace {

/// The indices of the `clips` whose audio is also in `scored`; none if that is all of them.
std::vector<int64_t> placesSharedWith(const Dataset& scored, const std::vector<Clip>& clips) {
    const std::vector<bool> isShared = findSharedSound(clips, scored.clips).inFirst;
    std::vector<int64_t> places;
    for (int64_t place = 0; place < std::ssize(clips); ++place) {
        if (isShared[place]) {
            places.push_back(place);
        }
    }
    return places.size() == clips.size() ? std::vector<int64_t>() : places;
}

/// `places` must be sorted.
void setAsideAt(const std::vector<int64_t>& places, Dataset& dataset, std::string_view reason) {
    const Clip* first = dataset.clips.data();
    const auto reasonFor = [&](const Clip& clip) {
        return std::ranges::binary_search(places, &clip - first) ? fmt::format("{} {}", clip.audio, reason)
                                                                 : "";
    };
    setAsideWhere(dataset, reasonFor, ProblemKind::SharedClip);
}

}  // namespace

void keepScoredClipsApart(JobData& data, const Options& options) {
    if (!data.leftOut) {
        std::vector<int64_t>& places = data.leftOut.emplace();
        // HF's scripts train on the splits that they are given, whatever they evaluate on.
        for (const Dataset* scored : data.scoredSets()) {
            if (!options.flag("train_on_all_clips") && !(followsRecipe(options) && scored == &data.eval)) {
                std::ranges::copy(placesSharedWith(*scored, data.train.clips), std::back_inserter(places));
            }
        }
        std::ranges::sort(places);
    }
    setAsideAt(*data.leftOut, data.train, "is evaluation or test data, so it is not trained on");
    const auto test = std::ranges::find(data.others, NamedSet::kTest, &OtherSet::name);
    if (test != data.others.end() && !options.flag("choose_on_test_data")) {
        setAsideAt(placesSharedWith(test->data, data.eval.clips), data.eval,
                   "is test data, so it has no say in which model is the best");
    }
}

void markClipsInTraining(JobData& data) {
    for (Dataset* scored : data.scoredSets()) {
        const std::vector<bool> isShared = findSharedSound(data.train.clips, scored->clips).inSecond;
        for (size_t place = 0; place < isShared.size(); ++place) {
            scored->clips[place].isTrainedOn = isShared[place];
        }
    }
}

}  // namespace wavtune
