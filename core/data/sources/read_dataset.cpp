#include "core/data/sources/read_dataset.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/random.h"
#include "core/base/reporter.h"
#include "core/base/unicode.h"
#include "core/data/layouts/columnar.h"
#include "core/data/lengths/measure_clips.h"
#include "core/data/sources/corpus.h"
#include "core/data/sources/splits.h"

namespace wavtune::data {
namespace {

/// Joins parts, less what an earlier part has: Common Voice's validated.tsv repeats the splits.
class ClipUnion {
public:
    void add(Dataset part) {
        if (!part.layout.empty() && std::ranges::count(layouts_, part.layout) == 0) {
            layouts_.push_back(part.layout);
        }
        for (std::string& tier : part.tiers) {
            if (std::ranges::count(all_.tiers, tier) == 0) {
                all_.tiers.push_back(std::move(tier));
            }
        }
        std::erase_if(part.problems, [this](const Problem& problem) {
            return problemRows_.contains({problem.file, problem.row});
        });
        for (Problem& problem : part.problems) {
            problemRows_.emplace(problem.file, problem.row);
            all_.problems.push_back(std::move(problem));
        }
        if (all_.clips.empty()) {  // Most sources have one part, which is then neither hashed nor copied.
            all_.clips = std::move(part.clips);
            return;
        }
        for (; hashed_ < all_.clips.size(); ++hashed_) {
            seen_.insert(hashOf(all_.clips[hashed_]));
        }
        std::erase_if(part.clips, [this](const Clip& clip) { return seen_.contains(hashOf(clip)); });
        all_.clips.insert(all_.clips.end(), std::make_move_iterator(part.clips.begin()),
                          std::make_move_iterator(part.clips.end()));
    }

    Dataset take() {
        all_.layout = fmt::format("{}", fmt::join(layouts_, " + "));
        return std::move(all_);
    }

private:
    /// A relative path means another file in another folder's listing.
    static uint64_t hashOf(const Clip& clip) {
        const std::string_view listing = clip.file;
        const auto hash = [](auto value) {
            return static_cast<int64_t>(std::hash<decltype(value)>()(value));
        };
        return RandomKey()
            .with(hash(std::string_view(clip.audio)))
            .with(clip.audio.starts_with('/') ? 0 : hash(listing.substr(0, listing.rfind('/'))))
            .with(hash(clip.offset))
            .bits();
    }

    Dataset all_;
    std::vector<std::string> layouts_;
    std::unordered_set<uint64_t> seen_;
    size_t hashed_ = 0;
    std::set<std::pair<std::string, int64_t>> problemRows_;
};

std::string describeSplits(const Corpus& corpus) {
    const std::vector<std::string> names = corpus.splits();
    return names.empty() ? "it has no splits with rows, so give it as --train_file or --eval_file, or name "
                           "the split all"
                         : printable(fmt::format("its splits are {}", fmt::join(names, ", ")));
}

std::vector<SplitTerm> termsOf(const DataSource& dataset) {
    return parseSplitExpression(dataset.split.empty() ? kAllSplits : dataset.split);
}

/// Whether reading a corpus whole takes in the split. Common Voice keeps what its reviewers rejected in one.
bool isPartOfWhole(const std::string& split, const DataSource& dataset) {
    return dataset.takesRejected || standardSplitName(split) != "invalidated";
}

/// Among several datasets, one that has no splits is all for training.
std::vector<Listing> listingsOf(const SplitTerm& term, const Corpus& corpus, const DataSource& dataset,
                                bool isJoined) {
    const std::string name = standardSplitName(term.name);
    const bool takesWhole = name == kAllSplits || (isJoined && name == "train" && corpus.splits().empty());
    std::vector<Listing> selected;
    std::ranges::copy_if(corpus.listings, std::back_inserter(selected), [&](const Listing& listing) {
        return takesWhole ? corpus.listings.size() == 1 || isPartOfWhole(listing.split, dataset)
                          : standardSplitName(listing.split) == name;
    });
    for (const Listing& listing : selected) {
        if (!listing.lack.empty()) {
            throw InputError("{} {}", dataset.path.string(), listing.lack);
        }
        if (takesWhole && listing.split.starts_with(kPartialPrefix)) {
            throw InputError("{} has only the start of its data; to take that, name the split {}",
                             dataset.path.string(), printable(listing.split));
        }
    }
    if (selected.empty()) {
        throw InputError("{} has no split '{}'; {}", dataset.path.string(), printable(term.name),
                         describeSplits(corpus));
    }
    return selected;
}

DataSource prepareListing(const Corpus& corpus, const Listing& listing, DataSource dataset,
                          Reporter& reporter) {
    if (corpus.fetch) {
        corpus.fetch(listing, reporter);
    }
    dataset.split = listing.split;
    return dataset;
}

Dataset readTerm(const SplitTerm& term, const Corpus& corpus, const DataSource& dataset, bool isJoined,
                 Reporter& reporter) {
    ClipUnion listed;
    for (const Listing& listing : listingsOf(term, corpus, dataset, isJoined)) {
        if (listing.hasRows) {
            Dataset rows = corpus.layout->read(listing.file,
                                               prepareListing(corpus, listing, dataset, reporter), reporter);
            if (corpus.leavesOut) {
                std::erase_if(rows.clips, [&](const Clip& clip) { return corpus.leavesOut(listing, clip); });
            }
            listed.add(std::move(rows));
        }
    }
    Dataset rows = listed.take();
    const auto [first, end] = term.rangeOf(std::ssize(rows.clips));
    if (first == end && !rows.clips.empty()) {
        throw InputError("the split '{}' takes none of the {} of {} in {}; widen its slice",
                         printable(dataset.split), countOf(std::ssize(rows.clips), "row"),
                         printable(term.name), dataset.path.string());
    }
    rows.clips.erase(rows.clips.begin() + end, rows.clips.end());
    rows.clips.erase(rows.clips.begin(), rows.clips.begin() + first);
    return rows;
}

/// A layout without a table has classes too: in its speakers, its texts, or what it knows besides.
void labelByColumn(Dataset& rows, const DataSource& dataset) {
    const std::string wanted = lowerCased(dataset.labelColumn);
    const bool needsLabels =
        std::ranges::all_of(rows.clips, [](const Clip& clip) { return clip.label.empty(); });
    for (Clip& clip : rows.clips) {
        if (wanted == "speaker" && !clip.speaker.empty()) {
            clip.label = clip.speaker;
        } else if (needsLabels && wanted == "text") {
            clip.label = clip.text;
        }
        for (const ColumnValue& column : clip.columns) {
            if (needsLabels &&
                (wanted.empty() ? column.name == "label" || column.name == "lang" : column.name == wanted)) {
                clip.label = column.value;
            }
        }
        if (!dataset.keepsColumns) {
            clip.columns = {};
        }
    }
    if (!rows.clips.empty() &&
        std::ranges::all_of(rows.clips, [](const Clip& clip) { return clip.label.empty(); })) {
        throw InputError("{} ({}) gives its clips no class{}; try --label_column_name speaker or text",
                         dataset.path.string(), rows.layout,
                         wanted.empty() ? "" : " '" + printable(wanted) + "'");
    }
}

Dataset listOneDataset(const DataSource& dataset, bool isJoined, Reporter& reporter) {
    const std::vector<SplitTerm> terms = termsOf(dataset);
    const Corpus corpus = findCorpus(dataset, reporter);
    if (auto splits = corpus.splits(); dataset.split.empty() && splits.size() > 1) {
        const bool hasRejected = std::erase_if(splits, [&](const std::string& split) {
                                     return !isPartOfWhole(split, dataset);
                                 }) > 0;
        reporter.info(
            printable(fmt::format("Reading every split of {}{}: {}.", dataset.path.string(),
                                  hasRejected ? " but the rejected clips" : "", fmt::join(splits, ", "))));
    }
    ClipUnion listed;
    for (const SplitTerm& term : terms) {
        listed.add(readTerm(term, corpus, dataset, isJoined, reporter));
    }
    Dataset rows = listed.take();
    if (rows.clips.empty() && rows.problems.empty()) {
        if (dataset.split.empty()) {
            throw InputError("{} has no rows; list a clip and its transcript on each", dataset.path.string());
        }
        throw InputError("the split '{}' of {} has no rows; {}", printable(dataset.split),
                         dataset.path.string(), describeSplits(corpus));
    }
    if (dataset.target == config::Target::Label) {
        labelByColumn(rows, dataset);
    }
    std::erase_if(rows.clips, [&](const Clip& clip) {
        const bool isUnwanted = clip.isUnchecked && !dataset.trustsUnchecked;
        if (isUnwanted) {
            rows.problems.push_back(
                {clip.file, clip.row,
                 "a model wrote it, and nobody has checked it; correct it, or give --trust_unchecked",
                 ProblemKind::Unchecked});
        }
        return isUnwanted;
    });
    return rows;
}

}  // namespace

Dataset listClips(const DataSource& source, Reporter& reporter) {
    const bool isJoined = splitJoinedPaths(source.path).size() > 1;
    ClipUnion listed;
    for (const DataSource& dataset : datasetsOf(source)) {
        listed.add(listOneDataset(dataset, isJoined, reporter));
    }
    return listed.take();
}

std::optional<TablePreview> previewTable(const DataSource& source, Reporter& reporter) {
    const DataSource dataset = datasetsOf(source).front();
    const Corpus corpus = findCorpus(dataset, reporter);
    const std::vector<Listing> listings =
        listingsOf(termsOf(dataset).front(), corpus, dataset, dataset.path != source.path);
    const auto first = std::ranges::find_if(listings, &Listing::hasRows);
    return first == listings.end()
               ? std::nullopt
               : corpus.layout->preview(first->file, prepareListing(corpus, *first, dataset, reporter),
                                        reporter);
}

std::vector<std::string> listSplits(DataSource source, Reporter& reporter) {
    source.split.clear();
    std::vector<std::string> names;
    for (const DataSource& dataset : datasetsOf(source)) {
        for (std::string& name : findCorpus(dataset, reporter).splits()) {
            if (std::ranges::count(names, name) == 0) {
                names.push_back(std::move(name));
            }
        }
    }
    return names;
}

std::vector<std::string> listSplits(const fs::path& corpus) {
    NoteTaker unheard;
    return listSplits({corpus}, unheard);
}

Dataset readDataset(const DataSource& source, Reporter& reporter) {
    Dataset dataset = listClips(source, reporter);
    measureClips(dataset, source, reporter);
    return dataset;
}

}  // namespace wavtune::data
