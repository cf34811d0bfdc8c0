#include "core/speech/audio/audio_address.h"

#include <algorithm>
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
        return std::max<int64_t>(0, pread(file_.descriptor.get(), bytes.data(), bytes.size(), offset));
    }

private:
    InputFile file_;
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

std::unique_ptr<ByteSource> openAudioBytes(const AudioAddress& address) {
    std::unique_ptr<ByteSource> bytes = std::make_unique<FileBytes>(address.file);
    if (address.isEmbedded()) {
        bytes = withColumnarReader(address.file, [&address](ColumnarReader& reader) {
            return reader.openCell(address.file, address.part, address.number);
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
