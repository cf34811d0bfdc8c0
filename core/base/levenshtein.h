#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace wavtune {

enum class Edit : uint8_t { Match, Substitution, Deletion, Insertion };

struct EditPath {
    int64_t errors = 0;
    int64_t deletions = 0;
};

/// Levenshtein's table in two rows of memory; `noteStep` is told each cell's last step, row by row. Several
/// paths can be equally short: once the common ends are cut off, the order of the choices below picks the
/// one that jiwer reports.
template <class Unit, class Note>
EditPath shortestPath(std::span<const Unit> reference, std::span<const Unit> prediction, Note noteStep) {
    std::vector<EditPath> above(prediction.size() + 1);
    std::vector<EditPath> row(prediction.size() + 1);
    for (int64_t j = 0; j < std::ssize(row); ++j) {
        row[j].errors = j;
    }
    for (const Unit& unit : reference) {
        std::swap(above, row);
        row[0] = {above[0].errors + 1, above[0].deletions + 1};
        for (size_t j = 1; j < row.size(); ++j) {
            const bool matches = unit == prediction[j - 1];
            const EditPath deletion{above[j].errors + 1, above[j].deletions + 1};
            const EditPath insertion{row[j - 1].errors + 1, row[j - 1].deletions};
            const EditPath pairing{above[j - 1].errors + (matches ? 0 : 1), above[j - 1].deletions};
            if (deletion.errors <= std::min(insertion.errors, pairing.errors)) {
                row[j] = deletion;
                noteStep(Edit::Deletion);
            } else if (row[j - 1].errors < above[j - 1].errors) {
                row[j] = insertion;
                noteStep(Edit::Insertion);
            } else {
                row[j] = pairing;
                noteStep(matches ? Edit::Match : Edit::Substitution);
            }
        }
    }
    return row.back();
}

}  // namespace wavtune
