// TIMIT: {TRAIN,TEST}/<dialect>/<speaker>/<sentence>.{WAV,TXT,WRD,PHN}, in either case. Each line of the text
// files starts with two sample numbers.

#include <algorithm>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

constexpr int kMaxTimitDepth = 6;
constexpr std::string_view kWithoutSa = "-no-sa";

std::string timitText(const fs::path& file, const DataSource& source, Reporter& reporter) {
    const std::string text = readListingText(file, source, reporter);
    std::string words;
    for (LineReader lines(text, file); lines.next();) {
        words.append(words.empty() ? "" : " ")
            .append(firstWordAndRest(firstWordAndRest(lines.line()).second).second);
    }
    return words;
}

/// The file that times the sentence's phones tells TIMIT from other recordings with text files.
bool holdsTimitSentence(const FolderNames& folder) {
    const auto phones = std::ranges::find_if(
        folder.files, [](const std::string& name) { return extensionOf(name) == ".phn"; });
    if (phones == folder.files.end() ||
        folder.fileLike(fs::path(*phones).replace_extension(".txt")).empty()) {
        return false;
    }
    const std::string start = peekAtTextFile(folder.path / *phones);
    return start.find_first_of("0123456789") == 0;
}

class TimitLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        fs::path speaker;
        walkFolders(path, kMaxTimitDepth, [&speaker](const FolderNames& folder) {
            speaker = holdsTimitSentence(folder) ? folder.path : fs::path();
            return speaker.empty() ? Walk::Deeper : Walk::Stop;
        });
        if (speaker.empty()) {
            return {};
        }
        const fs::path root = speaker.parent_path().parent_path().parent_path();
        std::vector<Listing> listings =
            splitFoldersOf(root.native().size() > path.native().size() ? root : path);
        for (const Listing& listing : std::vector(listings)) {
            if (!listing.split.empty()) {
                listings.push_back({listing.file, listing.split + std::string(kWithoutSa)});
            }
        }
        return listings;
    }

    Dataset read(const fs::path& root, const DataSource& source, Reporter& reporter) const override {
        Dataset rows{.layout = "TIMIT", .tiers = {"txt", "wrd", "phn"}};
        const std::string tier = source.tier.empty() ? "txt" : lowerCased(source.tier);
        if (std::ranges::count(rows.tiers, tier) == 0) {
            throw InputError("TIMIT has no tier '{}'; give --tier txt, wrd or phn", printable(source.tier));
        }
        walkFolders(root, kMaxTimitDepth, [&](const FolderNames& folder) {
            for (const std::string& name : folder.files) {
                const std::string sentence = fs::path(name).stem();
                // Some copies have each recording twice, as SA1.WAV and SA1.WAV.wav.
                const bool isCopy = isAudioName(sentence) && !folder.fileLike(sentence).empty();
                if (!isAudioName(name) || isCopy ||
                    (source.split.ends_with(kWithoutSa) && lowerCased(sentence).starts_with("sa"))) {
                    continue;
                }
                const fs::path text = folder.fileLike(sentence.substr(0, sentence.find('.')) + '.' + tier);
                if (text.empty()) {
                    rows.problems.push_back(
                        {folder.path / name, 0, "it has no ." + tier + " file beside it; copy that again"});
                    continue;
                }
                Clip& clip = rows.clips.emplace_back(Clip{.audio = folder.path / name,
                                                          .text = timitText(text, source, reporter),
                                                          .speaker = folder.path.filename().string(),
                                                          .file = text,
                                                          .row = 1});
                addColumn(clip, "dialect", folder.path.parent_path().filename(), source);
            }
            return Walk::Deeper;
        });
        return rows;
    }
};

}  // namespace

const Layout& timitLayout() {
    static const TimitLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
