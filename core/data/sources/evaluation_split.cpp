#include "core/data/sources/evaluation_split.h"

#include <algorithm>
#include <regex>
#include <span>

#include <fmt/format.h>

#include "core/data/layouts/folders.h"
#include "core/data/sources/joined_sources.h"
#include "core/data/sources/read_dataset.h"
#include "core/data/sources/split_expression.h"

namespace wavtune {
namespace {

std::string firstSplitStarting(const std::vector<std::string>& splits,
                               std::span<const std::string_view> prefixes) {
    for (const std::string_view prefix : prefixes) {
        for (const std::string& split : splits) {
            if (standardSplitName(split).starts_with(prefix)) {
                return split;
            }
        }
    }
    return {};
}

bool takesWholeSplit(const DataSource& training, const DataSource& dataset, const std::string& split) {
    const auto isThatSplit = [&split](const SplitTerm& term) {
        return !term.from && !term.to && standardSplitName(term.name) == standardSplitName(split);
    };
    return !training.split.empty() &&
           std::ranges::any_of(datasetsOf(training), [&](const DataSource& trained) {
               return trained.path == dataset.path && trained.configName == dataset.configName &&
                      std::ranges::any_of(parseSplitExpression(trained.split), isThatSplit);
           });
}

}  // namespace

std::optional<std::string> defaultSplitFor(SplitRole role, const DataSource& training, Reporter& reporter) {
    DataSource whole = training;
    whole.split.clear();
    std::vector<std::string> chosen;
    for (const DataSource& dataset : datasetsOf(whole)) {
        std::vector<std::string> splits = listSplits(dataset, reporter);
        std::erase_if(splits,
                      [&](const std::string& split) { return takesWholeSplit(training, dataset, split); });
        chosen.push_back(role == SplitRole::Test ? firstSplitStarting(splits, kTestPrefixes)
                                                 : firstSplitStarting(splits, kValidationPrefixes));
    }
    if (std::ranges::all_of(chosen, &std::string::empty)) {
        return std::nullopt;
    }
    return fmt::format("{}", fmt::join(chosen, ","));
}

bool readsTestData(const DataSource& source) {
    const auto isTest = [](const std::string& name) {
        // As in test, testing, testset, test1 and test-clean.
        static const std::regex kTestWord(R"([- ]test(ing|set|data)?\d*[- ])");
        const std::string words =
            std::regex_replace('-' + standardSplitName(name) + '-', kTestWord, "-test-");
        return words.find("-test-") != std::string::npos && splitInName(words).starts_with("test");
    };
    return std::ranges::any_of(datasetsOf(source), [&isTest](const DataSource& dataset) {
        if (!dataset.split.empty()) {
            return std::ranges::any_of(parseSplitExpression(dataset.split), isTest, &SplitTerm::name);
        }
        const bool standsForFolder = dataset.path.stem() == "metadata" || dataset.path.stem() == "manifest";
        return isTest((standsForFolder ? dataset.path.parent_path() : dataset.path).filename());
    });
}

}  // namespace wavtune
