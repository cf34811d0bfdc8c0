#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/reporter.h"
#include "core/config/options.h"

namespace wavtune::launch {

/// One of HF's example scripts, as the defaults that it has.
struct Recipe {
    std::string_view name;
    std::string_view script;
    std::string_view summary;
    Json defaults;
    std::vector<std::string_view> telltales;  ///< flags that no other script has
};

const std::vector<Recipe>& recipes();

/// Null for `auto` and `none`.
const Recipe* findRecipe(std::string_view name);

/// Replaces `--recipe auto` by the script that the given flags belong to, if there is one, and says why.
/// A flag that is also an option of ours counts only in a command that was written for a script.
void inferRecipe(config::Options& options, Reporter& reporter);

/// Gives the recipe's defaults to the options that nobody has touched, and lists them.
void applyRecipe(config::Options& options, Reporter& reporter);

/// For the window, where the choice replaces what is there: the changes that go from the options' recipe to
/// `name`, which may be "none".
Json changesForRecipe(const config::Options& options, std::string_view name);

}  // namespace wavtune::launch
