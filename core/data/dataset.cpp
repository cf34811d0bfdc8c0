#include "core/data/dataset.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/data/audio_paths.h"
#include "core/data/layouts/layout.h"
#include "core/data/parallel_clips.h"

namespace wavtune {
namespace {

struct Corpus {
    const Layout* layout = nullptr;
    std::vector<Listing> listings;
};

Corpus findCorpus(const fs::path& given) {
    std::error_code error;
    fs::path path = fs::canonical(given, error);
    if (error) {
        throw InputError("cannot read {}: {}; give a manifest or a corpus folder", given.string(),
                         error.message());
    }
    if (!fs::is_directory(path)) {  // A linked manifest means the audio beside the link.
        path = fs::canonical(fs::absolute(given).parent_path()) / given.filename();
    }
    // An unpacked archive wraps its corpus in a folder or two.
    for (int unwrapped = 0; unwrapped <= 2; ++unwrapped) {
        for (const Layout* layout : {&commonVoiceLayout(), &manifestLayout(), &libriSpeechLayout()}) {
            if (std::vector<Listing> listings = layout->find(path); !listings.empty()) {
                return {layout, std::move(listings)};
            }
        }
        const std::vector<fs::directory_entry> entries = visibleEntries(path);
        if (entries.size() != 1 || !entries.front().is_directory()) {
            break;
        }
        path = entries.front().path();
    }
    // Last, since the corpora above may hold such files too.
    if (std::vector<Listing> listings = textBesideAudioLayout().find(path); !listings.empty()) {
        return {&textBesideAudioLayout(), std::move(listings)};
    }
    if (const std::optional<fs::path> table = onlyTableIn(path)) {
        return {&manifestLayout(), {{*table}}};
    }
    throw InputError(
        "{} holds no Common Voice release, LibriSpeech folders or manifests named like train.csv; "
        "give the path of a CSV, TSV or JSON-lines manifest, or put a .txt transcript beside each recording",
        given.string());
}

std::vector<std::string> splitsWithRows(const std::vector<Listing>& listings) {
    std::vector<std::string> names;
    for (const Listing& listing : listings) {
        if (listing.hasRows && !listing.split.empty() && std::ranges::count(names, listing.split) == 0) {
            names.push_back(listing.split);
        }
    }
    return names;
}

std::string describeSplits(const Corpus& corpus) {
    const std::vector<std::string> names = splitsWithRows(corpus.listings);
    return names.empty() ? "it has no splits with rows, so give it as --train_file or --eval_file"
                         : printable(fmt::format("its splits are {}", fmt::join(names, ", ")));
}

std::vector<Listing> selectListings(const Corpus& corpus, const DataSource& source) {
    if (source.split.empty()) {
        return corpus.listings;
    }
    std::vector<Listing> selected;
    for (size_t start = 0; start <= source.split.size();) {
        const std::string name = source.split.substr(start, source.split.find('+', start) - start);
        start += name.size() + 1;
        const size_t before = selected.size();
        std::ranges::copy_if(corpus.listings, std::back_inserter(selected), [&name](const Listing& listing) {
            return standardSplitName(listing.split) == standardSplitName(name);
        });
        if (selected.size() == before) {
            throw InputError("{} has no split '{}'; {}", source.path.string(), printable(name),
                             describeSplits(corpus));
        }
    }
    return selected;
}

/// A clip that an earlier listing has is left out: Common Voice's validated.tsv repeats the splits.
Dataset readListings(const Layout& layout, const std::vector<Listing>& listings, const DataSource& source,
                     Reporter& reporter) {
    Dataset dataset;
    std::set<fs::path> filesRead;
    std::map<std::pair<std::string, double>, const Listing*> firstListedIn;
    for (const Listing& listing : listings) {
        if (!listing.hasRows || !filesRead.insert(listing.file).second) {
            continue;
        }
        Dataset rows = layout.read(listing.file, source, reporter);
        dataset.layout = rows.layout;
        std::ranges::move(rows.problems, std::back_inserter(dataset.problems));
        for (Clip& clip : rows.clips) {
            if (listings.size() == 1 ||
                firstListedIn.try_emplace({clip.audio, clip.offset}, &listing).first->second == &listing) {
                dataset.clips.push_back(std::move(clip));
            }
        }
    }
    return dataset;
}

void readAudioHeaders(Dataset& dataset, Reporter& reporter) {
    std::atomic<int64_t> resampled = 0;
    std::atomic<int64_t> downmixed = 0;
    sortOutClips(dataset.clips, dataset.problems, "Reading audio headers", reporter, [&](Clip& clip) {
        const std::optional<fs::path> audio = locateAudio(clip.audio, clip.file.str());
        if (!audio) {
            throw InputError(
                "the audio file {:.300} was not found; give its path from {} or a folder above it",
                clip.audio, fs::path(clip.file.str()).parent_path().string());
        }
        clip.audio = *audio;
        const AudioInfo info = probeAudio(clip.audio);
        clip.duration = segmentSeconds(clip.audio, info.seconds, clip.offset,
                                       clip.duration > 0 ? std::optional(clip.duration) : std::nullopt);
        clip.isSegment = clip.duration < info.seconds;
        resampled += info.sampleRate != kSampleRate ? 1 : 0;
        downmixed += info.channels > 1 ? 1 : 0;
    });
    dataset.resampled = resampled;
    dataset.downmixed = downmixed;
}

}  // namespace

Dataset readDataset(const DataSource& source, Reporter& reporter) {
    const Corpus corpus = findCorpus(source.path);
    Dataset dataset = readListings(*corpus.layout, selectListings(corpus, source), source, reporter);
    if (dataset.clips.empty() && dataset.problems.empty()) {
        if (source.split.empty()) {
            throw InputError("{} has no rows; list a clip and its transcript on each", source.path.string());
        }
        throw InputError("the split '{}' of {} has no rows; {}", printable(source.split),
                         source.path.string(), describeSplits(corpus));
    }
    if (const auto splits = splitsWithRows(corpus.listings); source.split.empty() && splits.size() > 1) {
        reporter.info(printable(
            fmt::format("Reading every split of {}: {}.", source.path.string(), fmt::join(splits, ", "))));
    }
    readAudioHeaders(dataset, reporter);
    return dataset;
}

std::optional<TablePreview> previewTable(const DataSource& source, Reporter& reporter) {
    const Corpus corpus = findCorpus(source.path);
    const std::vector<Listing> listings = selectListings(corpus, source);
    const auto first = std::ranges::find_if(listings, &Listing::hasRows);
    return first == listings.end() ? std::nullopt : corpus.layout->preview(first->file, source, reporter);
}

std::vector<std::string> listSplits(const fs::path& corpus) {
    return splitsWithRows(findCorpus(corpus).listings);
}

}  // namespace wavtune
