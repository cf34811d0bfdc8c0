#include "core/launch/hf/demands.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"

namespace wavtune::launch {
namespace {

std::string spelledValue(const Json& value) {
    if (value.is_array()) {
        std::vector<std::string> words(value.size());
        std::transform(value.begin(), value.end(), words.begin(), spelledValue);
        return fmt::to_string(fmt::join(words, " "));
    }
    if (value.is_number_float()) {
        return fmt::format("{}", value.get<double>());
    }
    return asText(value);
}

}  // namespace

std::string spelledFlag(std::string_view name, const Json& value) {
    return value == true ? fmt::format("--{}", name) : fmt::format("--{} {:.300}", name, spelledValue(value));
}

Demands::Demands(config::Options& options) : options_(options) {
    for (const auto& [flag, value] : options.givenFlags().items()) {
        const config::OptionSpec* spec = config::findOption(flag);
        if (spec == nullptr || value == "auto") {
            continue;
        }
        sources_.emplace(spec->name, spelledFlag(flag, value));
        if (!spec->choiceOf.empty() && options.text(spec->choiceOf) == spec->name) {
            sources_[std::string(spec->choiceOf)] = spelledFlag(flag, value);
        }
    }
}

void Demands::demand(std::string_view option, const Json& value, const std::string& source) {
    config::Options asked;
    try {
        asked.set(option, value);
    } catch (const InputError& error) {
        throw InputError("{}: {}", source, error.what());
    }
    if (isDemanded(option) && asked.value(option) != options_.value(option)) {
        contradict(option, source);
    }
    if (const std::string_view rival = config::requireOption(option).outrankedBy;
        !rival.empty() && options_.value(rival) != config::requireOption(rival).fallback) {
        if (isDemanded(rival)) {
            contradict(rival, source);
        }
        options_.set(rival, nullptr);
    }
    assign(option, value);
    sources_.emplace(option, source);
}

void Demands::suggest(std::string_view option, const Json& value) {
    if (!isDemanded(option)) {
        assign(option, value);
    }
}

std::string Demands::sourceOf(std::string_view option) const {
    const auto found = sources_.find(option);
    return found != sources_.end() ? found->second : spelledFlag(option, options_.value(option));
}

void Demands::contradict(std::string_view option, const std::string& source) const {
    throw InputError("{} contradicts {}; make them agree, or leave one out", source, sourceOf(option));
}

std::string Demands::takeAccount() {
    std::vector<std::string> flags;
    for (const std::string_view option : std::exchange(assigned_, {})) {
        if (options_.has(option)) {
            flags.push_back(spelledFlag(option, options_.value(option)));
        }
    }
    return fmt::to_string(fmt::join(flags, " "));
}

void Demands::assign(std::string_view option, const Json& value) {
    options_.set(option, value);
    if (const std::string_view name = config::requireOption(option).name;
        std::ranges::count(assigned_, name) == 0) {
        assigned_.push_back(name);
    }
}

}  // namespace wavtune::launch
