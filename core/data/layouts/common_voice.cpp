// A Common Voice release: clips/ and a table per split.

#include <algorithm>

#include "core/data/layouts/layout.h"
#include "core/data/tables/delimited_table.h"
#include "core/data/text_file.h"

namespace wavtune {
namespace {

bool isCommonVoiceTable(const fs::path& file) {
    if (!fs::is_regular_file(file)) {
        return false;
    }
    const std::string start = peekAtTextFile(file);
    return start.starts_with("client_id\t") && start.find("\tsentence") < start.find('\n');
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
        Dataset rows = readDelimitedTable(readTextFile(file, reporter), file, source, Quotes::AreText);
        rows.layout = "Common Voice";
        return rows;
    }

    std::optional<TablePreview> preview(const fs::path& file, const DataSource& source,
                                        Reporter& reporter) const override {
        return previewDelimitedTable(readTextFile(file, reporter), file, source, Quotes::AreText);
    }
};

}  // namespace

const Layout& commonVoiceLayout() {
    static const CommonVoiceLayout kLayout;
    return kLayout;
}

}  // namespace wavtune
