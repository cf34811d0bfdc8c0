#include "core/base/error.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/config/value_syntax.h"
#include "core/launch/prepare/job_plan.h"
#include "core/launch/prepare/model_setup.h"
#include "core/launch/workers/rank_devices.h"

namespace wavtune {

void planCommand(const CommandLine& line) {
    Terminal terminal;
    Options options = trainingOptionsOf(line, terminal);
    takeTaskDefaults(options);
    const Workload workload = surveyWorkload(options, terminal);
    if (workload.batches && !workload.train.empty()) {
        settleLength(options, *workload.batches, workload.train);
    }
    const Hardware hardware = options.has("assume_gpus")
                                  ? assumedHardware(parseGpuSizes(options.text("assume_gpus")))
                                  : hardwareOf(resolveDevices(options.text("devices"), terminal));
    const MemoryPlan plan = makeMemoryPlan(RunSettings(options), workload, hardware);
    terminal.clearStatus();
    fmt::print("{}", line.hasSwitch("json") ? toLine(plan) + '\n' : describe(plan));
    if (!plan.fits) {
        throw InputError("{}", plan.shortfall);
    }
}

}  // namespace wavtune
