#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/files.h"
#include "core/speech/audio/audio_decoder.h"

namespace wavtune::speech {

// Wherever audio is named, the name is a file's path, or an address of a part of a file:
//
//     train-0.parquet#audio:12    the recording in row 12, from 0, of a table's column `audio`
//     call.sph#channel:2          the second channel alone; this may also follow a row

inline constexpr std::string_view kChannelPart = "channel";

struct AudioAddress {
    std::string file;
    std::string suffix;  ///< from the `#` on; empty for a plain path
    std::string column;  ///< empty unless the recording is in a table
    int64_t row = 0;
    std::optional<int64_t> channel;  ///< from 1
};

/// Goes by the text alone. A name that merely holds a `#` is a plain path.
AudioAddress splitAudioAddress(std::string_view audio);

inline std::string audioAddress(const std::string& file, std::string_view part, int64_t number) {
    return file + '#' + std::string(part) + ':' + std::to_string(number);
}

/// The address of `channel` of a recording that has so many `channels`. A mono recording is taken as it is.
std::string withChannel(const std::string& audio, int channels, std::optional<int64_t> channel);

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
