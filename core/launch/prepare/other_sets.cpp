#include "core/launch/prepare/other_sets.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/data/labelling/labelling.h"
#include "core/speech/text/normalizer.h"

namespace wavtune::launch {
namespace {

void requireFreeSetName(const std::vector<NamedSource>& sets, const std::string& name) {
    const bool isReserved = name == NamedSet::kTest || name == NamedSet::kAverage;
    if (!isPlainName(name) || isReserved || std::ranges::count(sets, name, &NamedSource::name) > 0) {
        throw InputError(
            "--eval_sets cannot have a set named '{:.80}'; write NAME=PLACE with a name of its own, of "
            "letters, digits, - and _, other than {} and {}",
            printable(name), NamedSet::kTest, NamedSet::kAverage);
    }
}

}  // namespace

data::DataSource scoredSourceAt(config::Options options, const std::string& place, bool isSplit) {
    options.set("eval_file", isSplit ? Json() : Json(place));
    options.set("eval_split_name", isSplit ? Json(place) : Json());
    SilentReporter hasNothingToSay;
    const std::optional<data::DataSource> source =
        dataSourceFor(DataRole::Evaluation, options, hasNothingToSay);
    if (!source) {
        throw InputError("the split '{}' needs a corpus; give --dataset_name, or name a file",
                         printable(place));
    }
    return *source;
}

std::optional<data::DataSource> testSourceFor(const config::Options& options) {
    const bool isSplit = !options.has("test_file");
    const std::string place = options.text(isSplit ? "test_split_name" : "test_file");
    return place.empty() ? std::nullopt : std::optional(scoredSourceAt(options, place, isSplit));
}

void addOtherSources(JobSources& sources, const config::Options& options) {
    std::vector<NamedSource>& sets = sources.others;
    std::vector<std::string> resolved;
    for (const std::string& entry : options.list("eval_sets")) {
        const size_t sign = fs::exists(entry) ? std::string::npos : entry.find('=');
        std::string place = sign == std::string::npos ? entry : entry.substr(sign + 1);
        const bool isSplit = options.has("dataset_name") && !fs::exists(place);
        const std::string name = sign != std::string::npos ? entry.substr(0, sign)
                                 : isSplit                 ? place
                                                           : fs::weakly_canonical(place).stem().string();
        requireFreeSetName(sets, name);
        place = isSplit ? place : fs::absolute(place).string();
        sets.push_back({name, scoredSourceAt(options, place, isSplit)});
        resolved.push_back(fmt::format("{}={}", name, place));
    }
    // So that run.json means the same from any folder.
    sources.settled["eval_sets"] = resolved;
    if (const std::optional<data::DataSource> test = testSourceFor(options)) {
        sets.push_back({std::string(NamedSet::kTest), *test});
    }
}

void addOtherSets(Job& job, std::vector<OtherSet> sets, Reporter& reporter) {
    for (OtherSet& set : sets) {
        if (config::taskOf(job.options).target == config::Target::Transcript) {
            const speech::Normalizer normalizer(job.model.vocabulary);
            data::keepSourceTexts(set.data.clips);
            for (data::Clip& clip : set.data.clips) {
                clip.text = normalizer.normalize(clip.text);
            }
        }
        setAsideUnscorable(set.source, set.data);
        reportDataset("The set " + set.name, set.data, reporter);
        std::ranges::move(set.data.problems, std::back_inserter(job.setAside));
        job.otherSets.push_back({set.name, std::move(set.data.clips)});
    }
}

}  // namespace wavtune::launch
