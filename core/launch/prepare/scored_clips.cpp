#include "core/launch/prepare/scored_clips.h"

#include <algorithm>

#include "core/base/reporter.h"
#include "core/data/clips/audio_fingerprint.h"
#include "core/data/sources/read_dataset.h"
#include "core/data/sources/splits.h"
#include "core/launch/job/job.h"
#include "core/launch/prepare/model_setup.h"
#include "core/launch/prepare/other_sets.h"

namespace wavtune::launch {
namespace {

constexpr double kDefaultHoldout = 0.1;
constexpr const char* kTestDataNote =
    "Test data is scored once, on the final model, and other clips choose the best one. "
    "--choose_on_test_data lets it choose.";

bool isSamePlace(const data::DataSource& one, const data::DataSource& other) {
    return one.path == other.path && one.split == other.split;
}

/// Some corpora keep their test transcripts secret.
bool hasReferences(const data::DataSource& source, Reporter& reporter) {
    try {
        return std::ranges::any_of(
            data::listClips(source, reporter).clips,
            [&source](const data::Clip& clip) { return !data::referenceOf(clip, source.target).empty(); });
    } catch (const InputError&) {
        return false;
    }
}

/// The indices of the `clips` whose audio is also in `scored`; none if that is all of them.
std::vector<int64_t> placesSharedWith(const data::Dataset& scored, const std::vector<data::Clip>& clips) {
    const std::vector<bool> isShared = data::findSharedSound(clips, scored.clips).inFirst;
    std::vector<int64_t> places;
    for (int64_t place = 0; place < std::ssize(clips); ++place) {
        if (isShared[place]) {
            places.push_back(place);
        }
    }
    return places.size() == clips.size() ? std::vector<int64_t>() : places;
}

/// `places` must be sorted.
void setAsideAt(const std::vector<int64_t>& places, data::Dataset& dataset, std::string_view reason) {
    const data::Clip* first = dataset.clips.data();
    const auto reasonFor = [&](const data::Clip& clip) {
        return std::ranges::binary_search(places, &clip - first) ? fmt::format("{} {}", clip.audio, reason)
                                                                 : "";
    };
    setAsideWhere(dataset, reasonFor, data::ProblemKind::SharedClip);
}

}  // namespace

bool isTestData(const data::DataSource& source, const config::Options& options) {
    const std::optional<data::DataSource> test = testSourceFor(options);
    return test ? isSamePlace(source, *test) : data::readsTestData(source);
}

Json changesThatKeepTestDataApart(config::Options options, Reporter& reporter) {
    Json changes = Json::object();
    const auto change = [&](const char* name, const Json& value) {
        changes[name] = value;
        options.set(name, value);
    };
    if (options.flag("choose_on_test_data") || options.value("do_eval") == false) {
        return changes;
    }
    NoteTaker reportedLater(&reporter);
    const bool chooses = options.text("eval_strategy") != "no";
    const bool holdsOut = options.number("eval_holdout") > 0;
    const bool hasTest = testSourceFor(options).has_value();
    const bool isNamed =
        options.has("eval_file") || (options.has("eval_split_name") && options.has("dataset_name"));
    if (isNamed) {
        const data::DataSource named =
            dataSourceFor(DataRole::Evaluation, options, reportedLater).value_or(data::DataSource());
        const data::DataSource training =
            dataSourceFor(DataRole::Training, options, reportedLater).value_or(data::DataSource());
        if (!chooses || followsRecipe(options) || !isTestData(named, options) ||
            isSamePlace(named, training)) {
            return changes;
        }
        if (!hasTest) {
            options.has("eval_file") ? change("test_file", options.value("eval_file"))
                                     : change("test_split_name", named.split);
        }
        change("eval_file", nullptr);
        change("eval_split_name", nullptr);
    }
    if (!defaultSplitOf(data::SplitRole::Validation, options, reportedLater)) {
        const std::optional<std::string> test =
            isNamed ? std::nullopt : defaultSplitOf(data::SplitRole::Test, options, reportedLater);
        if (!isNamed && (!test || !(chooses || holdsOut || hasTest))) {
            return changes;
        }
        if (test && !hasTest &&
            hasReferences(scoredSourceAt(options, *test, /*isSplit=*/true), reportedLater)) {
            change("test_split_name", *test);
        }
        if (!holdsOut) {
            change("eval_holdout", kDefaultHoldout);
        }
    }
    if (!changes.empty()) {
        reporter.info(kTestDataNote);
    }
    return changes;
}

void dropEvaluationOnTestClips(JobData& data, const config::Options& options, Reporter& reporter) {
    JobSources& sources = data.sources;
    const auto test = std::ranges::find(data.others, NamedSet::kTest, &OtherSet::name);
    if (test == data.others.end() || data.eval.clips.empty() || !sources.train || !sources.eval ||
        isSamePlace(*sources.eval, *sources.train) || options.flag("choose_on_test_data") ||
        options.text("eval_strategy") == "no" || followsRecipe(options) ||
        std::ranges::count(data::findSharedSound(test->data.clips, data.eval.clips).inSecond, false) > 0) {
        return;
    }
    sources.eval.reset();
    sources.settled.update({{"eval_file", nullptr}, {"eval_split_name", nullptr}});
    if (options.number("eval_holdout") == 0) {
        sources.settled["eval_holdout"] = kDefaultHoldout;
    }
    reporter.info(kTestDataNote);
}

void keepScoredClipsApart(JobData& data, const config::Options& options) {
    if (!data.leftOut) {
        std::vector<int64_t>& places = data.leftOut.emplace();
        // HF's scripts train on the splits that they are given, whatever they evaluate on.
        for (const data::Dataset* scored : data.scoredSets()) {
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
    for (data::Dataset* scored : data.scoredSets()) {
        const std::vector<bool> isShared = data::findSharedSound(data.train.clips, scored->clips).inSecond;
        for (size_t place = 0; place < isShared.size(); ++place) {
            scored->clips[place].isTrainedOn = isShared[place];
        }
    }
}

}  // namespace wavtune::launch
