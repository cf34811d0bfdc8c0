#include <string>
#include <vector>

#include "commit.h"
#include "core/commands/cli/commands.h"

int main(int argc, char** argv) {
    return wavtune::commands::runCommandLine(std::vector<std::string>(argv + 1, argv + argc), WAVTUNE_COMMIT);
}
