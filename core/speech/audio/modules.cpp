#include "core/speech/audio/modules.h"

#include <dlfcn.h>

#include "built_with.h"
#include "core/base/files.h"
#include "core/platform/libtorch/libtorch.h"

namespace wavtune::speech {
namespace {

MediaReader& openMediaReader(const std::string& file) {
    if (auto* reader = openModule<MediaReader>("libwavtune_ffmpeg.so", "wavtuneMediaReader")) {
        return *reader;
    }
    throw InputError(
        "{} is not audio, or needs FFmpeg's libraries; install them, or save it as WAV or FLAC ({})",
        printable(file), dlerror());
}

/// An installed module does not know where they are, but takes those that are loaded already.
void loadArrowBesideTorch() {
    for (const fs::path& place : platform::libTorchPlaces()) {
        const std::optional<platform::TorchFolder> torch = platform::findTorchAt(place);
        const auto load = [&torch](const char* name) {
            const fs::path library =
                torch->path.parent_path() / "pyarrow" / fmt::format("{}{}", name, built::kArrowSuffix);
            return dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
        };
        if (torch && load("libarrow") && load("libparquet")) {
            return;
        }
    }
}

ColumnarReader& openColumnarReader(const std::string& file) {
    loadArrowBesideTorch();
    if (auto* reader = openModule<ColumnarReader>("libwavtune_arrow.so", "wavtuneColumnarReader")) {
        return *reader;
    }
    throw InputError("{} needs Arrow's libraries; run `wavtune runtime fetch`, which brings them ({})",
                     printable(file), dlerror());
}

}  // namespace

MediaReader& mediaReader(const std::string& file) {
    static MediaReader& reader = openMediaReader(file);
    return reader;
}

ColumnarReader& columnarReader(const std::string& file) {
    static ColumnarReader& reader = openColumnarReader(file);
    return reader;
}

}  // namespace wavtune::speech
