#include "core/base/error.h"
#include "core/cli/commands.h"
#include "core/cli/terminal.h"
#include "core/data/dataset_check.h"
#include "core/job/job_data.h"

namespace wavtune {

void checkCommand(const CommandLine& line) {
    if (line.positionals().size() != 1) {
        throw InputError("name one manifest or folder: wavtune check DATA");
    }
    Options options;
    line.applyTo(options);
    DataSource source = dataSourceAt(line.positionals().front(), options);
    source.configName = options.text("dataset_config_name");
    Terminal terminal;
    const CheckReport report = checkDataset(source, terminal);
    terminal.clearStatus();
    const bool withRows = line.hasSwitch("list");
    fmt::print("{}",
               line.hasSwitch("json") ? toLine(toJson(report, withRows)) + '\n' : describe(report, withRows));
    requireClips(source, report.dataset);
}

}  // namespace wavtune
