// LibriSpeech: <subset>/<speaker>/<chapter>/, with the audio and a .trans.txt of "<id> <text>" lines.

#include "core/base/text_file.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

constexpr int kMaxChapterDepth = 8;

class LibriSpeechLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        std::vector<Listing> listings;
        const auto consider = [&listings](const fs::path& folder, const std::string& name) {
            if (name.ends_with(".trans.txt")) {
                listings.push_back({folder / name, folder.parent_path().parent_path().filename()});
            }
        };
        consider(path.parent_path(), path.filename());
        walkFolders(path, kMaxChapterDepth, [&consider](const FolderNames& folder) {
            for (const std::string& name : folder.files) {
                consider(folder.path, name);
            }
            return Walk::Deeper;
        });
        return listings;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        Dataset rows{.layout = "LibriSpeech"};
        const std::string text = readListingText(file, source, reporter);
        for (LineReader lines(text, file); lines.next();) {
            const auto [id, words] = firstWordAndRest(lines.line());
            rows.clips.push_back({.audio = file.parent_path() / id,
                                  .text = std::string(words),
                                  .speaker = std::string(id.substr(0, id.find('-'))),
                                  .file = file,
                                  .row = lines.number()});
        }
        return rows;
    }
};

}  // namespace

const Layout& libriSpeechLayout() {
    static const LibriSpeechLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
