#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/commands/cli/commands.h"
#include "core/commands/doctor/machine_report.h"
#include "core/commands/doctor/self_test.h"
#include "core/commands/terminal/terminal.h"
#include "core/launch/workers/coordinator.h"
#include "core/launch/workers/rank_info.h"
#include "core/platform/devices/device_choice.h"
#include "core/platform/devices/link.h"
#include "core/platform/devices/usage.h"

namespace wavtune::commands {
namespace {

/// Prints each part as soon as it is known, since a later one may fail or hang; or all as one JSON object.
class Doctor : public launch::WorkerListener {
public:
    explicit Doctor(bool printsJson) : printsJson_(printsJson) {}

    void info(const std::string& message) override { terminal_.info(message); }
    void progress(const Progress& update) override { terminal_.progress(update); }
    void warning(const std::string& message) override {
        report_["warnings"].push_back(message);
        terminal_.warning(message);
    }

    void describeMachine() {
        const std::map<std::string, std::string> versions = libraryVersions();
        const platform::HostMemory memory = platform::hostMemory();
        const int64_t cores = std::ssize(launch::allowedCores());
        const platform::GpuSurvey survey = platform::surveyVisibleGpus();
        report_.update(survey);
        report_["versions"] = versions;
        report_["host"] = {
            {"cores", cores}, {"total_bytes", memory.totalBytes}, {"available_bytes", memory.availableBytes}};
        std::vector<std::string> named;
        named.reserve(versions.size());
        for (const auto& [name, version] : versions) {
            named.push_back(fmt::format("{} {}", name, version));
        }
        print(fmt::format("{}\nHost: {}, {} free of {}\n{}", fmt::join(named, ", "), countOf(cores, "core"),
                          formatBytes(memory.availableBytes), formatBytes(memory.totalBytes),
                          describeGpus(survey)));
        for (const std::string& concern : concernsAbout(survey)) {
            warning(concern);
        }
    }

    void examine(const launch::Job& job, bool thorough) {
        const std::string answer = launch::runWorkers(
            job, *this, thorough ? launch::WorkerMode::CheckCollectives : launch::WorkerMode::TimeCollective);
        const auto findings = parseJson(answer, "the workers' answer").get<launch::CollectiveFindings>();
        std::vector<std::string> labels(job.devices.size());
        std::ranges::transform(job.devices, labels.begin(), &platform::Device::label);
        const char* library = job.devices.front().isGpu() ? "NCCL" : "Gloo";
        report_["versions"]["LibTorch"] = findings.torchVersion;
        report_["host"]["threads_per_rank"] = findings.threads;
        report_["all_reduce"] = {{"devices", labels},
                                 {"library", library},
                                 {"bytes", findings.bytes},
                                 {"seconds", findings.seconds}};
        print(fmt::format(
            "LibTorch {}, {} a rank\nAll-reduce of {} over {} on {}: {:.1f} ms{}\n", findings.torchVersion,
            countOf(findings.threads, "thread"), formatBytes(findings.bytes), library,
            fmt::join(labels, ", "), 1e3 * findings.seconds,
            labels.size() > 1
                ? fmt::format(", {:.2f} GB/s", static_cast<double>(findings.bytes) / findings.seconds / 1e9)
                : " (one rank sends nothing)"));
        if (labels.size() > 1 && job.devices.front().isGpu()) {
            keepRate(job.devices, findings);
        }
        record(findings.checks);
        if (thorough && launch::Coordinator::current() != nullptr) {
            info(
                "Under a launcher only the collectives are checked. To compare updates, run this alone on "
                "each machine.");
        } else if (thorough) {
            record(compareUpdates(job.devices, job.options.text("kernels"), *this));
        }
    }

    void conclude(const std::string& failure) {
        report_["passed"] = failure.empty() && failedChecks_ == 0;
        report_["error"] = failure.empty() ? Json() : Json(failure);
        if (printsJson_) {
            fmt::print("{}\n", toLine(report_));
        }
    }

    int failedChecks() const { return failedChecks_; }

private:
    void keepRate(const std::vector<platform::Device>& devices, const launch::CollectiveFindings& findings) {
        try {
            const platform::Link link =
                platform::rememberAllReduce(devices, findings.bytes, findings.seconds);
            print(fmt::format("Plans for these GPUs now count on a bus bandwidth of {:.3g} GB/s.\n",
                              link.bytesPerSecond / 1e9));
        } catch (const std::runtime_error& error) {
            warning(fmt::format("The rate cannot be kept for `wavtune plan`: {}", error.what()));
        }
    }

    void record(const std::vector<launch::Check>& checks) {
        for (const launch::Check& check : checks) {
            report_["checks"].push_back(check);
            failedChecks_ += check.passed ? 0 : 1;
            print(fmt::format("{:<7}{}{}{}\n", check.passed ? "ok" : "FAILED", check.name,
                              check.detail.empty() ? "" : ": ", check.detail));
        }
    }

    void print(const std::string& text) {
        if (!printsJson_) {
            terminal_.clearStatus();
            fmt::print("{}", text);
            std::fflush(stdout);
        }
    }

    bool printsJson_;
    Terminal terminal_;
    Json report_ = {{"warnings", Json::array()}, {"checks", Json::array()}};
    int failedChecks_ = 0;
};

}  // namespace

void doctorCommand(const config::CommandLine& line) {
    if (!line.positionals().empty()) {
        throw InputError("unexpected argument {:.80}; choose devices with --devices",
                         line.positionals().front());
    }
    launch::Job job;
    job.options.set("ddp_timeout", 120);
    line.applyTo(job.options);
    Doctor doctor(line.hasSwitch("json"));
    doctor.describeMachine();
    try {
        job.devices = launch::resolveDevices(job.options.text("devices"), doctor);
        if (job.options.text("devices") == "auto" && !job.devices.front().isGpu()) {
            job.devices = launch::resolveDevices("cpu:2", doctor);  // one would have nobody to talk to
        }
        doctor.examine(job, line.hasSwitch("self_test"));
    } catch (const std::exception& error) {
        doctor.conclude(error.what());
        throw;
    }
    doctor.conclude("");
    if (doctor.failedChecks() > 0) {
        throw std::runtime_error(
            fmt::format("{} failed; do not trust training in those ways on these devices",
                        countOf(doctor.failedChecks(), "check")));
    }
}

}  // namespace wavtune::commands
