#include <dlfcn.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "model/device/backend.h"

namespace wavtune {

std::unique_ptr<Backend> openCudaBackend(int index) {
    // Never closed: it registers kernels with ATen.
    void* module = dlopen(siblingProgram("libwavtune_cuda.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* entry = module != nullptr ? dlsym(module, "wavtuneCreateCudaBackend") : nullptr;
    if (entry == nullptr) {
        throw InputError(
            "cannot load the CUDA back end ({}); build with a CUDA LibTorch, or use --devices cpu",
            dlerror());
    }
    return std::unique_ptr<Backend>(reinterpret_cast<decltype(&wavtuneCreateCudaBackend)>(entry)(index));
}

}  // namespace wavtune
