#pragma once

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

namespace wavtune::test {

/// Changes environment variables, and restores them with the object.
class ScopedEnvironment {
public:
    ScopedEnvironment() = default;
    ScopedEnvironment(const ScopedEnvironment&) = delete;
    ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
    ~ScopedEnvironment() {
        for (const auto& [name, value] : originals_) {
            assign(name, value);
        }
    }

    /// Without a value, removes the variable.
    void set(const std::string& name, const std::optional<std::string>& value) {
        const char* original = std::getenv(name.c_str());
        originals_.try_emplace(name,
                               original != nullptr ? std::optional<std::string>(original) : std::nullopt);
        assign(name, value);
    }

private:
    static void assign(const std::string& name, const std::optional<std::string>& value) {
        if (value) {
            setenv(name.c_str(), value->c_str(), 1);
        } else {
            unsetenv(name.c_str());
        }
    }

    std::map<std::string, std::optional<std::string>> originals_;
};

}  // namespace wavtune::test
