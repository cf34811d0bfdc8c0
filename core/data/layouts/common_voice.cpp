// A Common Voice release: clips/ and a table per split.

#include <algorithm>
#include <charconv>

#include "core/base/text_file.h"
#include "core/data/layouts/layout.h"
#include "core/data/lengths/measure_clips.h"
#include "core/data/tables/table_file.h"

namespace wavtune::data {
namespace {

bool isCommonVoiceTable(const fs::path& file) {
    if (!fs::is_regular_file(file)) {
        return false;
    }
    const std::string start = peekAtTextFile(file);
    return start.starts_with("client_id\t") && start.find("\tsentence") < start.find('\n');
}

/// Of a clip's name, with or without its folder and extension.
size_t voiceClipKey(std::string_view name) {
    name.remove_prefix(name.rfind('/') + 1);
    return std::hash<std::string_view>()(name.substr(0, name.find('.')));
}

/// Later releases list each clip's name and then its milliseconds.
void takeStatedLengths(const fs::path& folder, std::vector<Clip>& clips, Reporter& reporter) {
    const fs::path file =
        folder / (fs::exists(folder / "clip_durations.tsv") ? "clip_durations.tsv" : "times.txt");
    if (std::ssize(clips) < kLeastTrustedLengths || !fs::is_regular_file(file)) {
        return;
    }
    std::vector<std::pair<size_t, Clip*>> byName;
    byName.reserve(clips.size());
    for (Clip& clip : clips) {
        byName.emplace_back(voiceClipKey(clip.audio), &clip);
    }
    std::ranges::sort(byName);
    TextStream stream(file, reporter);
    for (LineReader lines(stream); lines.next();) {
        const std::string_view line = lines.line();
        const std::string_view digits = line.substr(line.find_last_of("\t =") + 1);
        int64_t milliseconds = 0;
        std::from_chars(digits.data(), digits.data() + digits.size(), milliseconds);
        const size_t key = voiceClipKey(line.substr(0, line.find_first_of("\t =")));
        const auto found = std::ranges::lower_bound(byName, key, {}, &std::pair<size_t, Clip*>::first);
        if (found != byName.end() && found->first == key && milliseconds > 0) {
            found->second->duration = static_cast<double>(milliseconds) / 1000;
            found->second->statesLength = true;
        }
    }
}

class CommonVoiceLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        if (isCommonVoiceTable(path)) {
            return {{path}};
        }
        std::vector<Listing> listings;
        for (const std::string name : {"train", "dev", "test", "validated", "other", "invalidated"}) {
            if (const fs::path file = path / (name + ".tsv"); isCommonVoiceTable(file)) {
                listings.push_back({file, standardSplitName(name), hasRowsAfter(file, 1)});
            }
        }
        // Small and delta releases are not split. Elsewhere, validated.tsv holds the test clips too.
        const auto first = std::ranges::find_if(listings, &Listing::hasRows);
        if (first != listings.end() && first->split == "validated") {
            const fs::path validated = first->file;
            listings.insert(listings.begin(),
                            {{validated, "train"}, {path / "dev.tsv", "validation", false}});
        }
        return listings;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        Dataset rows = readTable(file, source, reporter, Quotes::AreText);
        rows.layout = "Common Voice";
        takeStatedLengths(file.parent_path(), rows.clips, reporter);
        return rows;
    }

    std::optional<TablePreview> preview(const fs::path& file, const DataSource& source,
                                        Reporter& reporter) const override {
        return previewTableFile(file, source, reporter, Quotes::AreText);
    }
};

}  // namespace

const Layout& commonVoiceLayout() {
    static const CommonVoiceLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
