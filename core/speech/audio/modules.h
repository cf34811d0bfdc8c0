#pragma once

#include <dlfcn.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/format.h"
#include "core/speech/audio/module_interfaces.h"

// Each module is loaded from beside the program when it is first needed. If it is missing, the InputError
// names `file`, which needed it.
namespace wavtune::speech {

/// Null if it does not load. Never closed, as its objects may live until the program ends.
template <class Interface>
Interface* openModule(const char* name, const char* entryName) {
    void* module = dlopen(siblingProgram(name).c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = module != nullptr ? dlsym(module, entryName) : nullptr;
    return entry != nullptr ? reinterpret_cast<Interface* (*)()>(entry)() : nullptr;
}

MediaReader& mediaReader(const std::string& file);
ColumnarReader& columnarReader(const std::string& file);

/// Calls `use` with the reader, and turns what Arrow throws into an InputError that names `file`.
template <class Use>
auto withColumnarReader(const std::string& file, const Use& use) {
    try {
        return use(columnarReader(file));
    } catch (const std::exception& error) {
        if (exitStatusOf(error) != kExitFailure) {
            throw;
        }
        throw InputError("cannot read {}: {:.300}", printable(file), printable(error.what()));
    }
}

}  // namespace wavtune::speech
