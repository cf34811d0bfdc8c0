#include "core/speech/audio/audio_address.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <strings.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/speech/audio/modules.h"

namespace wavtune::speech {
namespace {

class FileBytes : public ByteSource {
public:
    explicit FileBytes(const std::string& path) : file_(openRegularFile(path)) {}

    int64_t size() const override { return file_.size; }

    int64_t read(int64_t offset, std::span<char> bytes) noexcept override {
        const int64_t wanted = std::min(std::ssize(bytes), file_.size - offset);
        if (wanted <= 0 || wanted > kLargestBufferedRead) {
            return wanted <= 0 ? 0 : readDirectly(offset, bytes);
        }
        if (offset < bufferStart_ || offset + wanted > bufferStart_ + buffered_) {
            bufferStart_ = offset;
            buffered_ = readDirectly(offset, buffer_);
        }
        const int64_t count = std::min(wanted, bufferStart_ + buffered_ - offset);
        std::copy_n(buffer_.begin() + (offset - bufferStart_), count, bytes.begin());
        return count;
    }

private:
    /// Decoders read a frame's header and its body apart, which would be two system calls.
    static constexpr int64_t kLargestBufferedRead = 4096;

    int64_t readDirectly(int64_t offset, std::span<char> bytes) const {
        return std::max<int64_t>(0, pread(file_.descriptor.get(), bytes.data(), bytes.size(), offset));
    }

    InputFile file_;
    std::array<char, 2 * kLargestBufferedRead> buffer_{};
    int64_t bufferStart_ = 0;
    int64_t buffered_ = 0;
};

}  // namespace

bool isColumnarFile(std::string_view name) {
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{".parquet", ".arrow"}, [name](std::string_view extension) {
            return name.size() > extension.size() && strncasecmp(&name[name.size() - extension.size()],
                                                                 extension.data(), extension.size()) == 0;
        });
}

AudioAddress splitAudioAddress(std::string_view audio) {
    AudioAddress address;
    std::string_view file = audio;
    // Takes `#name:number` off the end of `file`, if `fits` holds for what is before it and the name.
    const auto takeSuffix = [&file](const auto& fits) -> std::optional<std::pair<std::string, int64_t>> {
        const size_t colon = file.rfind(':');
        const int64_t number =
            colon == std::string_view::npos ? -1 : parseNumber<int64_t>(file.substr(colon + 1)).value_or(-1);
        for (size_t mark = file.find('#'); number >= 0 && mark < colon; mark = file.find('#', mark + 1)) {
            if (const std::string name(file.substr(mark + 1, colon - mark - 1));
                fits(file.substr(0, mark), name)) {
                file = file.substr(0, mark);
                return std::pair(name, number);
            }
        }
        return std::nullopt;
    };
    if (const auto channel =
            takeSuffix([](auto /*file*/, const auto& name) { return name == kChannelPart; })) {
        address.channel = channel->second;
    }
    if (const auto cell =
            takeSuffix([](auto table, const auto& name) { return !name.empty() && isColumnarFile(table); })) {
        std::tie(address.column, address.row) = *cell;
    }
    address.file = file;
    address.suffix = audio.substr(file.size());
    return address;
}

std::string withChannel(const std::string& audio, int channels, std::optional<int64_t> channel) {
    return channel && channels > 1 ? audioAddress(audio, kChannelPart, *channel) : audio;
}

std::unique_ptr<ByteSource> openAudioBytes(const AudioAddress& address) {
    std::unique_ptr<ByteSource> bytes = std::make_unique<FileBytes>(address.file);
    if (!address.column.empty()) {
        bytes = withColumnarReader(address.file, [&address](ColumnarReader& reader) {
            return reader.openCell(address.file, address.column, address.row, cacheFolder() / "samples");
        });
    }
    if (bytes->size() == 0) {
        throw InputError("{} is empty (0 bytes); copy or record it again",
                         printable(address.file + address.suffix));
    }
    return bytes;
}

int64_t endOfId3Tag(ByteSource& bytes) {
    constexpr size_t kTagHeaderBytes = 10;
    const std::string tag = bytes.textAt(0, kTagHeaderBytes);
    if (tag.size() < kTagHeaderBytes || !tag.starts_with("ID3")) {
        return 0;
    }
    int64_t length = 0;
    for (const char sevenBits : tag.substr(6)) {
        length = length * 128 + (sevenBits & 0x7F);
    }
    return length + std::ssize(tag);
}

}  // namespace wavtune::speech
