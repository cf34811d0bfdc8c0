#include "core/speech/audio/audio_address.h"

#include <algorithm>
#include <charconv>

#include <strings.h>

namespace wavtune {

bool isColumnarFile(std::string_view name) {
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{".parquet", ".arrow"}, [name](std::string_view extension) {
            return name.size() > extension.size() && strncasecmp(&name[name.size() - extension.size()],
                                                                 extension.data(), extension.size()) == 0;
        });
}

AudioAddress splitAudioAddress(std::string_view audio) {
    const size_t colon = audio.rfind(':');
    const char* end = audio.data() + audio.size();
    int64_t number = -1;
    if (colon != std::string_view::npos &&
        std::from_chars(audio.data() + colon + 1, end, number).ptr == end && number >= 0) {
        for (size_t mark = audio.find('#'); mark < colon; mark = audio.find('#', mark + 1)) {
            const std::string_view file = audio.substr(0, mark);
            const std::string_view part = audio.substr(mark + 1, colon - mark - 1);
            if (part == kChannelPart || (!part.empty() && isColumnarFile(file))) {
                return {std::string(file), std::string(audio.substr(mark)), std::string(part), number};
            }
        }
    }
    return {std::string(audio)};
}

}  // namespace wavtune
