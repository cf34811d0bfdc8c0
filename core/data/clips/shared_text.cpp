#include "core/data/clips/shared_text.h"

#include <mutex>
#include <unordered_set>

namespace wavtune::data {
namespace {

struct SharedTextHash : std::hash<std::string_view> {
    using is_transparent = void;
};

}  // namespace

const std::string& SharedText::intern(std::string_view text) {
    // Never destroyed: a background thread may still hold clips while the process exits.
    static const auto* const kEmpty = new std::string;
    static auto* const kTexts = new std::unordered_set<std::string, SharedTextHash, std::equal_to<>>;
    static std::mutex mutex;
    if (text.empty()) {
        return *kEmpty;
    }
    const std::scoped_lock lock(mutex);
    const auto found = kTexts->find(text);
    return found != kTexts->end() ? *found : *kTexts->emplace(text).first;
}

}  // namespace wavtune::data
