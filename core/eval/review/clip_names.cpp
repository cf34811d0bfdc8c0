#include "core/eval/review/clip_names.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/parse_number.h"

namespace wavtune {
namespace {

bool isEndOfPath(std::string_view path, std::string_view end) {
    return path.ends_with(end) && (path.size() == end.size() || path[path.size() - end.size() - 1] == '/');
}

bool isNameOfAudio(const std::string& audio, std::string_view name) {
    return isEndOfPath(audio, name) || isEndOfPath(std::string_view(audio).substr(0, audio.rfind('.')), name);
}

std::string fullNameOf(const ClipKey& clip) {
    return fmt::format("{}@{}", clip.audio, clip.offset);
}

}  // namespace

std::string shortNameOf(const ClipKey& clip) {
    const std::string name = clip.audio.substr(clip.audio.rfind('/') + 1);
    return clip.offset > 0 ? fmt::format("{}@{}", name, clip.offset) : name;
}

std::optional<size_t> findNamedClip(const std::vector<ClipKey>& clips, const std::string& name) {
    const size_t at = name.rfind('@');
    const std::string time = at == std::string::npos ? "" : name.substr(at + 1);
    const double offset = parseNumber<double>(time).value_or(NAN);
    const std::string whole = fs::path(name).lexically_normal();
    const std::string file = fs::path(name.substr(0, at)).lexically_normal();
    std::optional<size_t> found;
    for (size_t index = 0; index < clips.size(); ++index) {
        const ClipKey& clip = clips[index];
        if (!isNameOfAudio(clip.audio, whole) &&
            !(std::abs(clip.offset - offset) < 1e-3 && isNameOfAudio(clip.audio, file))) {
            continue;
        }
        if (found && clips[*found] != clip) {
            throw InputError("{} may mean {} or {}; name the clip in full", name, fullNameOf(clips[*found]),
                             fullNameOf(clip));
        }
        found = found.value_or(index);
    }
    return found;
}

}  // namespace wavtune
