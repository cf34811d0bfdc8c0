#include "core/launch/prepare/test_data.h"

#include <algorithm>

#include "core/base/note_taker.h"
#include "core/data/sources/evaluation_split.h"
#include "core/data/sources/read_dataset.h"
#include "core/launch/hf/recipes.h"
#include "core/launch/prepare/other_sets.h"

namespace wavtune {
namespace {

constexpr double kDefaultHoldout = 0.1;

bool isSamePlace(const DataSource& one, const DataSource& other) {
    return one.path == other.path && one.split == other.split;
}

/// Some corpora keep their test transcripts secret.
bool hasReferences(const DataSource& source, Reporter& reporter) {
    try {
        return std::ranges::any_of(listClips(source, reporter).clips, [&source](const Clip& clip) {
            return !(source.wantsLabels ? clip.label : clip.text).empty();
        });
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace

bool isTestData(const DataSource& source, const Options& options) {
    const std::optional<DataSource> test = testSourceFor(options);
    return test ? isSamePlace(source, *test) : readsTestData(source);
}

Json changesThatKeepTestDataApart(Options options, Reporter& reporter) {
    Json changes = Json::object();
    const auto change = [&](const char* name, const Json& value) {
        changes[name] = value;
        options.set(name, value);
    };
    if (options.flag("choose_on_test_data") || options.value("do_eval") == false) {
        return changes;
    }
    NoteTaker saidLater(&reporter);
    const bool chooses = options.text("eval_strategy") != "no";
    const bool holdsOut = options.number("eval_holdout") > 0;
    const bool hasTest = testSourceFor(options).has_value();
    const bool isNamed =
        options.has("eval_file") || (options.has("eval_split_name") && options.has("dataset_name"));
    if (isNamed) {
        const DataSource named =
            dataSourceFor(DataRole::Evaluation, options, saidLater).value_or(DataSource());
        const DataSource training =
            dataSourceFor(DataRole::Training, options, saidLater).value_or(DataSource());
        if (!chooses || findRecipe(options.text("recipe")) != nullptr || !isTestData(named, options) ||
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
    if (!defaultSplitOf(SplitRole::Validation, options, saidLater)) {
        const std::optional<std::string> test =
            isNamed ? std::nullopt : defaultSplitOf(SplitRole::Test, options, saidLater);
        if (!isNamed && (!test || !(chooses || holdsOut || hasTest))) {
            return changes;
        }
        if (test && !hasTest && hasReferences(scoredSourceAt(options, *test, /*isSplit=*/true), saidLater)) {
            change("test_split_name", *test);
        }
        if (!holdsOut) {
            change("eval_holdout", kDefaultHoldout);
        }
    }
    if (!changes.empty()) {
        reporter.info(
            "Test data is scored once, on the final model, and other clips choose the best one. "
            "--choose_on_test_data lets it choose.");
    }
    return changes;
}

}  // namespace wavtune
