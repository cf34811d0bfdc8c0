#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/files.h"
#include "core/speech/audio/audio_decoder.h"

namespace wavtune::speech {

// Wherever audio is named, the name is a file's path, or an address of a part of a file:
//
//     train-0.parquet#audio:12    the recording in row 12, from 0, of a table's column `audio`
//     call.sph#channel:2          the second channel alone

inline constexpr std::string_view kChannelPart = "channel";

struct AudioAddress {
    std::string file;
    std::string suffix;  ///< from the `#` on; empty for a plain path
    std::string part;    ///< a column's name, or kChannelPart
    int64_t number = 0;

    bool isEmbedded() const { return !part.empty() && part != kChannelPart; }
};

/// Goes by the text alone. A name that merely holds a `#` is a plain path.
AudioAddress splitAudioAddress(std::string_view audio);

inline std::string audioAddress(const std::string& file, std::string_view part, int64_t number) {
    return file + '#' + std::string(part) + ':' + std::to_string(number);
}

inline fs::path fileBehind(std::string_view audio) {
    return splitAudioAddress(audio).file;
}

/// Whether the name is that of a Parquet or Arrow file.
bool isColumnarFile(std::string_view name);

/// Throws InputError, naming the address, if there is nothing to read there.
std::unique_ptr<ByteSource> openAudioBytes(const AudioAddress& address);

/// Where the audio starts: after the ID3 tag, if there is one.
int64_t endOfId3Tag(ByteSource& bytes);

}  // namespace wavtune::speech
