#include "core/base/error.h"
#include "core/cli/commands.h"
#include "core/cli/terminal.h"
#include "core/job/job_plan.h"

namespace wavtune {

void planCommand(const CommandLine& line) {
    Terminal terminal;
    const Options options = trainingOptionsOf(line, terminal);
    const Workload workload = surveyWorkload(options, terminal);
    const Hardware hardware = options.has("assume_gpus")
                                  ? assumedHardware(options.text("assume_gpus"))
                                  : hardwareOf(resolveDevices(options.text("devices"), terminal));
    const Plan plan = makePlan(options, workload, hardware);
    terminal.clearStatus();
    fmt::print("{}", line.hasSwitch("json") ? toLine(plan) + '\n' : describe(plan));
    if (!plan.fits) {
        throw InputError("{}", plan.shortfall);
    }
}

}  // namespace wavtune
