// libsndfile decodes MP3 with mpg123, and gives no access to its settings. The dynamic linker hands
// libsndfile the two functions below in place of mpg123's own, which they wrap. The numbers are those of
// mpg123.h.

#include "core/speech/audio/mp3.h"

#include <dlfcn.h>
#include <sys/types.h>

#include "core/speech/audio/audio_bytes.h"

namespace {

template <class Result, class... Args>
Result callMpg123(const char* name, Args... args) {
    return reinterpret_cast<Result (*)(Args...)>(dlsym(RTLD_NEXT, name))(args...);
}

}  // namespace

/// Makes each decoder quiet: its notes on stderr would garble the progress bar.
extern "C" void* mpg123_new(const char* decoder, int* error) {  // NOLINT(readability-identifier-naming)
    constexpr int kAddFlags = 2;
    constexpr long kQuiet = 0x20;
    void* handle = callMpg123<void*>("mpg123_new", decoder, error);
    if (handle != nullptr) {
        callMpg123<int>("mpg123_param", handle, kAddFlags, kQuiet, 0.0);
    }
    return handle;
}

/// Counts the frames of a file with no encoder's header. Otherwise the length is guessed from the first
/// frame's bit rate, and libsndfile reads no further than the guess, which can be a fifth of the recording.
extern "C" off_t mpg123_length(void* handle) {  // NOLINT(readability-identifier-naming)
    constexpr int kEncoderDelay = 5;
    long delay = -1;
    double unused = 0;
    callMpg123<int>("mpg123_getstate", handle, kEncoderDelay, &delay, &unused);
    if (delay < 0) {
        callMpg123<int>("mpg123_scan", handle);
    }
    return callMpg123<off_t>("mpg123_length", handle);
}

namespace wavtune {

bool mp3StatesItsLength(ByteSource& bytes) {
    const std::string frame = bytes.textAt(endOfId3Tag(bytes), 64);
    return frame.find("Xing") != std::string::npos || frame.find("Info") != std::string::npos;
}

}  // namespace wavtune
