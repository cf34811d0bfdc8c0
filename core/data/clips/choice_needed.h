#pragma once

#include <memory>

#include "core/base/error.h"
#include "core/base/json.h"

namespace wavtune::data {

/// One way to read a corpus.
struct Choice {
    std::string name;
    std::string sample;
    Json options;     ///< that choose it
    fs::path folder;  ///< or the data to take instead

    bool operator==(const Choice&) const = default;

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("sample", self.sample);
        visit("options", self.options);
        visit("folder", self.folder);
    }
};

/// A corpus can be read in several ways, and only a person knows which is meant. The message lists them for
/// the terminal, and the window offers them.
class ChoiceNeeded : public InputError {
public:
    ChoiceNeeded(const std::string& message, std::vector<Choice> choices)
        : InputError("{}", message), choices_(std::make_shared<std::vector<Choice>>(std::move(choices))) {}

    const std::vector<Choice>& choices() const { return *choices_; }

private:
    // It is shared so that copying the exception cannot throw.
    std::shared_ptr<const std::vector<Choice>> choices_;
};

}  // namespace wavtune::data
