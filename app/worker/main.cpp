#include <cstdio>
#include <string_view>

#include "core/base/error.h"
#include "core/base/format.h"
#include "model/training/worker.h"

int main(int argc, char** argv) {
    // By getting this far, it has shown that LibTorch loads.
    if (argc == 2 && std::string_view(argv[1]) == "--version") {
        std::puts("wavtune-worker " WAVTUNE_VERSION);
        return 0;
    }
    try {
        return wavtune::runWorker();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", wavtune::printable(error.what()).c_str());
        return wavtune::exitStatusOf(error);
    }
}
