#include "core/base/hub_names.h"

#include <algorithm>

#include "core/base/format.h"

namespace wavtune {

bool isPlainHubName(std::string_view text) {
    constexpr size_t kMaxHubNameBytes = 128;
    return !text.empty() && text.size() <= kMaxHubNameBytes && text.front() != '.' &&
           std::ranges::all_of(text, [](unsigned char c) {
               return c < 0x80 && (std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.');
           });
}

bool staysInHubCache(const std::string& name) {
    const fs::path path = name;
    return !name.empty() && name == printable(name) && path.is_relative() &&
           std::none_of(path.begin(), path.end(),
                        [](const fs::path& part) { return part.empty() || part.string().starts_with('.'); });
}

bool isHubDatasetName(const std::string& text) {
    const std::string name = text.substr(0, text.find('@'));
    const size_t slash = name.find('/');
    const auto isFileName = [&name](const char* extension) { return name.ends_with(extension); };
    std::error_code ignored;
    return slash != std::string::npos && isPlainHubName(name.substr(0, slash)) &&
           isPlainHubName(name.substr(slash + 1)) &&
           (name == text || staysInHubCache(text.substr(name.size() + 1))) &&
           !fs::exists(name.substr(0, slash), ignored) &&
           std::ranges::none_of(
               std::initializer_list<const char*>{".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet"},
               isFileName);
}

std::vector<std::string> splitJoinedPaths(const std::string& text, const fs::path& base) {
    const auto isDataset = [&base](const std::string& name) {
        std::error_code ignored;
        const fs::path path = expandHome(name);
        return !name.empty() && (fs::exists(base / path, ignored) ||
                                 (name.find('+') == std::string::npos && isHubDatasetName(name)));
    };
    std::vector<std::string> parts;
    std::string rest = text;
    while (!isDataset(rest)) {
        size_t plus = rest.rfind('+');
        while (plus != std::string::npos && plus > 0 && !isDataset(rest.substr(0, plus))) {
            plus = rest.rfind('+', plus - 1);
        }
        if (plus == std::string::npos || plus == 0 || plus + 1 == rest.size()) {
            break;  // Reading it will say that it is missing.
        }
        parts.push_back(rest.substr(0, plus));
        rest.erase(0, plus + 1);
    }
    parts.push_back(rest);
    return parts;
}

}  // namespace wavtune
