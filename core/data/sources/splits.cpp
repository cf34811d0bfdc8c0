#include "core/data/sources/splits.h"

#include <algorithm>
#include <cmath>
#include <regex>
#include <span>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"
#include "core/data/sources/corpus.h"
#include "core/data/sources/read_dataset.h"

namespace wavtune::data {
namespace {

/// False if it is not a bound. An empty one is left open.
bool readSliceBound(std::string_view written, bool inPercent, std::optional<int64_t>& bound) {
    std::string text(trimmed(written));
    if (text.empty()) {
        return true;
    }
    if (text.ends_with('%') != inPercent) {
        return false;
    }
    std::erase(text, '_');
    bound = parseNumber<int64_t>(text.substr(0, text.size() - (inPercent ? 1 : 0)));
    return bound && (!inPercent || (*bound >= -100 && *bound <= 100));
}

std::optional<SplitTerm> readSplitTerm(std::string_view text) {
    const size_t open = text.find('[');
    SplitTerm term{std::string(trimmed(text.substr(0, open)))};
    if (term.name.empty() || term.name.find_first_of("]%") != std::string::npos) {
        return std::nullopt;
    }
    if (open == std::string_view::npos) {
        return term;
    }
    const std::vector<std::string_view> bounds = cutAt(text.substr(open + 1, text.size() - open - 2), ':');
    term.inPercent = text.find('%') != std::string_view::npos;
    const bool isSlice = text.ends_with(']') && bounds.size() == 2 &&
                         readSliceBound(bounds[0], term.inPercent, term.from) &&
                         readSliceBound(bounds[1], term.inPercent, term.to);
    return isSlice ? std::optional(term) : std::nullopt;
}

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

SplitRole roleOfSplit(std::string_view name) {
    const std::string split = standardSplitName(name);
    const auto begins = [&split](std::string_view prefix) { return split.starts_with(prefix); };
    if (split.ends_with("-no-sa")) {  // TIMIT's repeat its other splits.
        return SplitRole::None;
    }
    if (std::ranges::any_of(kValidationPrefixes, begins)) {
        return SplitRole::Validation;
    }
    return begins("train")                              ? SplitRole::Training
           : std::ranges::any_of(kTestPrefixes, begins) ? SplitRole::Test
                                                        : SplitRole::None;
}

std::pair<int64_t, int64_t> SplitTerm::rangeOf(int64_t count) const {
    const auto rowOf = [&](int64_t bound) {
        if (inPercent) {  // Python rounds a half to the even side, as llrint does.
            bound = std::llrint(static_cast<double>(bound * count) / 100);
        }
        return std::clamp<int64_t>(bound < 0 ? count + bound : bound, 0, count);
    };
    const int64_t first = from ? rowOf(*from) : 0;
    return {first, std::max(first, to ? rowOf(*to) : count)};
}

std::vector<SplitTerm> parseSplitExpression(std::string_view text) {
    std::vector<SplitTerm> terms;
    for (const std::string_view part : cutAt(text, '+')) {
        const std::optional<SplitTerm> term = readSplitTerm(trimmed(part));
        if (!term) {
            throw InputError(
                "'{:.100}' is not a split; write one like train, train+validation, train[:10%] or "
                "train[100:]",
                printable(text));
        }
        terms.push_back(*term);
    }
    return terms;
}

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

}  // namespace wavtune::data
