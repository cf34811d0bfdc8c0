#pragma once

#include "core/config/options.h"
#include "core/data/labelling/labelling.h"

namespace wavtune::commands {

/// A character or a tag of the training text, and what becomes of it.
struct AlphabetEntry {
    enum class Kind { Letter, Mark, Tag };
    enum class Use { Trained, Removed, Ignored };

    std::string text;
    int64_t count = 0;
    Kind kind = Kind::Letter;
    Use use = Use::Trained;
    bool isRare = false;  ///< too few to learn from, and far fewer than the rest: often a typing error

    static void fields(auto& self, auto visit) {
        visit("text", self.text);
        visit("count", self.count);
        visit("kind", self.kind);
        visit("use", self.use);
        visit("is_rare", self.isRare);
    }
};

/// What is trained, rarest first, and then what is removed. The clips' texts are normalised.
std::vector<AlphabetEntry> alphabetOf(const std::vector<data::Clip>& clips, const data::Labelling& labelling);

/// The options that train an entry which is not trained, or the other way round. `saved` are the model's
/// rules, which apply while an option is empty.
Json changesThatToggle(const AlphabetEntry& entry, const config::Options& options,
                       const speech::TextRules& saved);

}  // namespace wavtune::commands
