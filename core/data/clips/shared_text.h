#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "core/base/json.h"

namespace wavtune::data {

template <class T>
concept TextLike = std::convertible_to<const T&, std::string_view>;

/// Text that many clips repeat, such as their manifest's path. Equal texts share one copy, which lasts as
/// long as the process.
class SharedText {
public:
    SharedText() : text_(&intern({})) {}
    template <TextLike Text>
    SharedText(const Text& text) : text_(&intern(text)) {}
    SharedText(const fs::path& path) : text_(&intern(path.native())) {}

    const std::string& str() const { return *text_; }
    const char* c_str() const { return text_->c_str(); }  // NOLINT(readability-identifier-naming): as in std
    bool empty() const { return text_->empty(); }
    operator const std::string&() const { return *text_; }
    operator std::string_view() const { return *text_; }

    template <TextLike Text>
    bool operator==(const Text& other) const {
        return std::string_view(*text_) == std::string_view(other);
    }
    template <TextLike Text>
    std::strong_ordering operator<=>(const Text& other) const {
        return std::string_view(*text_) <=> std::string_view(other);
    }

    friend void from_json(const Json& json, SharedText& text) { text = json.get<std::string>(); }

private:
    /// Thread-safe.
    static const std::string& intern(std::string_view text);

    const std::string* text_;
};

}  // namespace wavtune::data
