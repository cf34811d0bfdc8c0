// Recordings that each have their transcript in a text file of the same name: 001.wav and 001.txt, x.wav and
// x.mb, or wav/1.wav and gr/1.words.

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/annotation/unchecked_lines.h"
#include "core/data/clips/choice_needed.h"
#include "core/data/layouts/layout.h"
#include "core/data/layouts/text_pairs.h"

namespace wavtune::data {

namespace {

std::string transcriptIn(const fs::path& file, const DataSource& source, Reporter& reporter) {
    std::string text(trimmed(readListingText(file, source, reporter)));
    std::ranges::replace(text, '\n', ' ');
    return text;
}

/// Editors and recorders leave peaks, markers and settings beside a recording.
bool mayHoldTranscript(const fs::path& file) {
    constexpr int64_t kSniffedBytes = 512;
    const std::string start = readAt(openRegularFile(file).descriptor, 0, kSniffedBytes);
    const bool isWide = start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
    const bool isBinary = std::ranges::any_of(
        start, [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < 0x1A); });
    const std::string text = peekAtTextFile(file);
    return (isWide || !isBinary) && !text.starts_with("<?xml") && !text.starts_with("{\n") &&
           !text.starts_with("{\"") && !text.starts_with("File type = ");
}

/// The kinds of text that many of the recordings have, each with the file of the first that has one.
std::map<std::string, fs::path> kindsOfText(const Pairing& pairing) {
    constexpr int64_t kStrayIsOneIn = 10;
    std::map<std::string, fs::path> kinds;
    for (const Pairing::Recording& recording : pairing.recordings) {
        if (kinds.size() < pairing.counts.size()) {
            kinds.insert(recording.texts.begin(), recording.texts.end());
        }
    }
    const auto isUsual = [](const std::string& kind) { return kind == "txt" || kind == "lab"; };
    std::erase_if(kinds, [&](const auto& kind) {
        return !isUsual(kind.first) &&
               (kind.first.ends_with(kMarksExtension) || !mayHoldTranscript(kind.second));
    });
    int64_t most = 0;
    for (const auto& [kind, file] : kinds) {
        most = std::max(most, pairing.counts.at(kind));
    }
    std::erase_if(kinds,
                  [&](const auto& kind) { return kStrayIsOneIn * pairing.counts.at(kind.first) < most; });
    return kinds;
}

/// The kinds to read, in the order of preference.
std::vector<std::string> chooseKinds(const Pairing& pairing, const fs::path& root, const DataSource& source,
                                     Dataset& rows, Reporter& reporter) {
    const std::string asked = lowerCased(source.tier.substr(source.tier.starts_with('.') ? 1 : 0));
    const std::map<std::string, fs::path> kinds = kindsOfText(pairing);
    std::ranges::transform(kinds, std::back_inserter(rows.tiers),
                           [](const auto& kind) { return kind.first; });
    if (pairing.counts.contains(asked)) {
        return {asked};
    }
    // The tier may be meant for another of several datasets.
    if (const size_t usual = kinds.count("txt") + kinds.count("lab"); usual > 0 || kinds.size() <= 1) {
        if (kinds.size() > std::max<size_t>(usual, 1)) {
            reporter.info(printable(fmt::format("Reading the .txt or .lab files; --tier chooses among {}.",
                                                fmt::join(rows.tiers, ", "))));
        }
        return usual > 0 || kinds.empty() ? std::vector<std::string>{"txt", "lab"} : rows.tiers;
    }
    std::vector<Choice> choices;
    std::vector<std::string> described;
    for (const auto& [kind, file] : kinds) {
        choices.push_back({kind, printable(transcriptIn(file, source, reporter)), {{"tier", kind}}});
        described.push_back(
            fmt::format("--tier {} (\"{:.60}\")", printable(shellWord(kind)), choices.back().sample));
    }
    throw ChoiceNeeded(fmt::format("{} has several texts for each recording; say which is spoken: {}",
                                   root.string(), fmt::join(described, " or ")),
                       std::move(choices));
}

Clip clipOfRecording(const Pairing::Recording& recording, const std::vector<std::string>& kinds,
                     const fs::path& root, const DataSource& source, Reporter& reporter) {
    const auto kind =
        std::ranges::find_if(kinds, [&](const std::string& each) { return recording.texts.contains(each); });
    if (kind == kinds.end()) {
        const std::string& usual = kinds.front();
        const size_t slash = usual.rfind('/');
        throw InputError("it has no transcript; write what is said in {}.{} {}",
                         recording.audio.stem().string(), usual.substr(slash + 1),
                         slash == std::string::npos ? "beside it" : "in " + usual.substr(0, slash));
    }
    const fs::path& file = recording.texts.at(*kind);
    Clip clip{.audio = recording.audio, .text = transcriptIn(file, source, reporter), .file = file, .row = 1};
    if (recording.texts.contains(*kind + std::string(kMarksExtension))) {
        UncheckedLines unchecked;
        unchecked.addMarksBeside(file);
        const std::string text = readListingText(file, source, reporter);
        clip.isUnchecked = std::ranges::any_of(cutAt(text, '\n'),
                                               [&](std::string_view line) { return unchecked.has(line); });
    }
    const std::string_view below = std::string_view(clip.audio).substr(root.native().size() + 1);
    std::vector<std::string_view> folders = cutAt(below, '/');
    folders.pop_back();
    if (kind->find('/') != std::string::npos) {
        std::erase(folders, recording.audioFolder);
    }
    clip.speaker = folders.empty() ? "" : composed(withBytesEscaped(folders.front()));
    return clip;
}

class TextBesideAudioLayout : public Layout {
public:
    explicit TextBesideAudioLayout(bool takesAnyText) : takesAnyText_(takesAnyText) {}

    std::vector<Listing> find(const fs::path& path) const override {
        std::vector<Listing> listings = splitFoldersOf(path);
        const bool hasPair =
            takesAnyText_ ? std::ranges::any_of(listings,
                                                [](const Listing& listing) {
                                                    return !kindsOfText(pairByName(listing.file)).empty();
                                                })
                          : countUsualPairs(path, 1) > 0;
        return hasPair ? listings : std::vector<Listing>();
    }

    Dataset read(const fs::path& root, const DataSource& source, Reporter& reporter) const override {
        const Pairing pairing = pairByName(root);
        Dataset rows{.layout = "Recordings with text files"};
        const std::vector<std::string> kinds = chooseKinds(pairing, root, source, rows, reporter);
        int64_t done = 0;
        for (const Pairing::Recording& recording : pairing.recordings) {
            reporter.progress({"Reading transcripts", ++done, std::ssize(pairing.recordings), "clips"});
            try {
                rows.clips.push_back(clipOfRecording(recording, kinds, root, source, reporter));
            } catch (const EncodingError&) {
                throw;  // One option mends every such file, so none is set aside.
            } catch (const InputError& error) {
                rows.problems.push_back({recording.audio, 0, printable(error.what())});
            }
        }
        return rows;
    }

private:
    bool takesAnyText_;
};

}  // namespace

int64_t countUsualPairs(const fs::path& folder, int64_t most) {
    int64_t pairs = 0;
    walkFolders(folder, kMaxRecordingDepth, [&](const FolderNames& names) {
        std::set<std::string_view> texts;
        std::set<std::string_view> recordings;
        for (auto name = names.files.begin(); name != names.files.end() && pairs < most; ++name) {
            const std::string extension = extensionOf(*name);
            if (const bool isText = extension == ".txt" || extension == ".lab";
                isText || isAudioName(extension)) {
                const std::string_view stem(name->data(), name->size() - extension.size());
                pairs += (isText ? texts : recordings).insert(stem).second &&
                                 (isText ? recordings : texts).contains(stem)
                             ? 1
                             : 0;
            }
        }
        return pairs < most ? Walk::Deeper : Walk::Stop;
    });
    return pairs;
}

const Layout& textBesideAudioLayout() {
    static const TextBesideAudioLayout kLayout(/*takesAnyText=*/false);
    return kLayout;
}

const Layout& pairedTextLayout() {
    static const TextBesideAudioLayout kLayout(/*takesAnyText=*/true);
    return kLayout;
}

}  // namespace wavtune::data
