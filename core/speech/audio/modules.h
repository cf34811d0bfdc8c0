#pragma once

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/speech/audio/module_interfaces.h"

// Each module is loaded from beside the program when it is first needed. If it is missing, the InputError
// names `file`, which needed it.
namespace wavtune::speech {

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
