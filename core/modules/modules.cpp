#include "core/modules/modules.h"

#include <dlfcn.h>

#include "core/base/files.h"

namespace wavtune {
namespace {

/// Never closed, as its objects may live until the program ends.
template <class Reader>
struct LoadedModule {
    LoadedModule(const char* name, const char* entryName) {
        void* module = dlopen(siblingProgram(name).c_str(), RTLD_NOW | RTLD_LOCAL);
        if (void* entry = module != nullptr ? dlsym(module, entryName) : nullptr) {
            reader = reinterpret_cast<Reader* (*)()>(entry)();
        } else {
            failure = dlerror();
        }
    }

    Reader* reader = nullptr;
    std::string failure;
};

}  // namespace

MediaReader& mediaReader(const std::string& file) {
    static const LoadedModule<MediaReader> kModule("libwavtune_ffmpeg.so", "wavtuneMediaReader");
    if (kModule.reader == nullptr) {
        throw InputError(
            "{} needs FFmpeg's libraries; install libavformat-dev and build wavtune again, or save it as "
            "WAV or FLAC ({})",
            printable(file), kModule.failure);
    }
    return *kModule.reader;
}

ColumnarReader& columnarReader(const std::string& file) {
    static const LoadedModule<ColumnarReader> kModule("libwavtune_arrow.so", "wavtuneColumnarReader");
    if (kModule.reader == nullptr) {
        throw InputError("{} needs Arrow's libraries; install the pyarrow wheel and build wavtune again ({})",
                         printable(file), kModule.failure);
    }
    return *kModule.reader;
}

}  // namespace wavtune
