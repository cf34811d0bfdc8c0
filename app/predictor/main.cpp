#include <cstdio>

#include "core/base/error.h"
#include "core/base/format.h"
#include "model/inference/predictor.h"

int main() {
    try {
        return wavtune::inference::runPredictor();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", wavtune::printable(error.what()).c_str());
        return wavtune::exitStatusOf(error);
    }
}
