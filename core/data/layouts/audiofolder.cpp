// HF's audiofolder with splits: a metadata table in each split's folder, or one above them all.

#include <algorithm>

#include "core/data/layouts/layout.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::data {
namespace {

fs::path metadataIn(const fs::path& folder) {
    for (const char* name : {"metadata.csv", "metadata.jsonl", "metadata.parquet"}) {
        if (fs::is_regular_file(folder / name)) {
            return folder / name;
        }
    }
    return {};
}

const Layout& readerOfMetadata(const fs::path& file) {
    return speech::isColumnarFile(file.native()) ? columnarLayout() : manifestLayout();
}

/// By the folders in its path; "train" if they name none.
std::string splitOfRecording(std::string path) {
    std::ranges::replace(path, '\\', '/');
    for (const fs::path& folder : fs::path(path).parent_path()) {
        if (std::string split = splitInName(folder.native()); !split.empty()) {
            return split;
        }
    }
    return "train";
}

std::vector<Listing> audiofolderSplits(const fs::path& root) {
    std::vector<Listing> splits = splitFoldersOf(root);
    return splits.front().split.empty() ? splitFoldersOf(root / "data") : splits;
}

class AudiofolderLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        const fs::path shared = metadataIn(path);
        const std::vector<Listing> folders = audiofolderSplits(path);
        const bool sharesTable = !shared.empty() && std::ranges::count(folders, "train", &Listing::split) > 0;
        std::vector<Listing> listings;
        for (const Listing& folder : folders) {
            const fs::path own = metadataIn(folder.file);
            if (!own.empty() || sharesTable) {
                listings.push_back({own.empty() ? shared : own, folder.split});
            }
        }
        return listings.empty() && speech::isColumnarFile(shared.native()) ? std::vector<Listing>{{shared}}
                                                                           : listings;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        Dataset rows = readerOfMetadata(file).read(file, source, reporter);
        rows.layout = "audiofolder";
        if (!source.split.empty() && !audiofolderSplits(file.parent_path()).front().split.empty()) {
            std::erase_if(rows.clips, [&source](const Clip& clip) {
                return splitOfRecording(clip.audio) != source.split;
            });
        }
        return rows;
    }

    std::optional<TablePreview> preview(const fs::path& file, const DataSource& source,
                                        Reporter& reporter) const override {
        return readerOfMetadata(file).preview(file, source, reporter);
    }
};

}  // namespace

const Layout& audiofolderLayout() {
    static const AudiofolderLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
