#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/config/option_table.h"
#include "core/config/options.h"

namespace wavtune::config {

// Web pages and word processors turn a command's dashes, quotes and spaces into ones that no shell knows.

/// What follows a command's name, in HF's syntax: `--a_b v`, `--a_b=v` or `--a-b v`; a flag alone, with a
/// boolean, or as `--no_a_b`; a list as several words. The last of a repeated option wins. A list ends
/// before a file that is the command's own argument, as in `--hotwords Accra a.wav`.
class CommandLine {
public:
    struct Assignment {
        const OptionSpec* spec;
        std::string flag;  ///< which of the option's names was used
        Json value;
    };

    /// `switches` are the command's own valueless flags, such as "json".
    /// `takesFolder` tells whether its argument may be a folder.
    CommandLine(std::span<const std::string> words, const std::set<std::string>& switches,
                bool takesFolder = false);

    const std::vector<std::string>& positionals() const { return positionals_; }
    const std::vector<Assignment>& assignments() const { return assignments_; }
    bool hasSwitch(const std::string& name) const { return switches_.contains(name); }

    CommandLine withPositionals(std::vector<std::string> positionals) const {
        CommandLine line = *this;
        line.positionals_ = std::move(positionals);
        return line;
    }

    /// With a further flag, which wins over earlier ones.
    CommandLine with(const std::string& flag, Json value) const {
        CommandLine line = *this;
        line.assignments_.push_back({&requireFlag(flag), flag, std::move(value)});
        return line;
    }

    /// With each positional argument, and each text among the values, changed.
    CommandLine withTexts(
        const std::function<std::string(const OptionSpec* spec, const std::string&)>& change) const;

    /// Words that parse to this again.
    std::vector<std::string> words() const;

    /// Sets what was given, over whatever `options` holds.
    void applyTo(Options& options) const;

private:
    void takeFolderBackFromList();

    std::vector<Assignment> assignments_;
    std::vector<std::string> positionals_;
    std::set<std::string> switches_;
};

}  // namespace wavtune::config
