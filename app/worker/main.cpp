#include <cstdio>

#include "core/base/error.h"
#include "model/training/worker.h"

int main() {
    try {
        return wavtune::runWorker();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return wavtune::exitStatusOf(error);
    }
}
