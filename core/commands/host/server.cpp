#include "core/commands/host/server.h"

#include <future>

#include "core/base/stopwatch.h"
#include "core/commands/host/draft_calls.h"
#include "core/commands/host/file_calls.h"
#include "core/commands/host/review_calls.h"
#include "core/commands/host/run_calls.h"

namespace wavtune::commands {
namespace {

using CallHandler = std::function<WireMessage(const WireMessage&, Reporter&)>;

/// The other end cannot know the home folder, nor follow this machine's links.
Crossing arrivalWith(Reporter& reporter) {
    return {.path = [](fs::path& path) { path = path == "~" ? expandHome("~/") : expandHome(path); },
            .options =
                [](config::Options& options) {
                    for (const config::OptionSpec& spec : config::optionTable()) {
                        if (config::namesPlaces(spec) && options.has(spec.name)) {
                            options.set(spec.name, config::withPlacesChanged(spec, options.value(spec.name),
                                                                             expandHome));
                        }
                    }
                },
            .reporter = [&reporter](ReporterSlot& slot) { slot = reporter; }};
}

template <class Result, class... Parameters>
std::pair<std::string_view, CallHandler> handlerOf(const HostCall<Result, Parameters...>& call) {
    return {call.name, [function = call.function](const WireMessage& request, Reporter& reporter) {
                auto arguments = unpackValue<CarriedArguments<Parameters...>>(request, arrivalWith(reporter));
                if constexpr (std::is_void_v<Result>) {
                    std::apply(function, std::move(arguments));
                    return WireMessage();
                } else {
                    return packValue(std::apply(function, std::move(arguments)));
                }
            }};
}

const std::map<std::string_view, CallHandler>& callHandlers() {
    static const auto handlers =
        [](const auto&... calls) { return std::map<std::string_view, CallHandler>{handlerOf(calls)...}; }(
            kListFolder, kStampFiles, kStampModel, kFindMissing, kReadPieces, kWritePieces, kFolderForFilesOf,
            kFindVersions, kLinkFiles, kOutboxFor, kRemoveOutbox, kRunCommand, kOpenRun, kFindGoingRun,
            kCheckRoomForRun, kStartRun, kResumeRun, kSignalRun, kLookAtRun, kExchangeScores, kListRuns,
            kEnqueueRun, kStartSweep, kWakeQueue, kMoveToFrontOfQueue, kRemoveFromQueue, kOptionsOfQueuedRun,
            kOptionsLikeRun, kPlanRunAfter, kForgetRun, kLabelRun, kTakeStockOfRun, kFreeCheckpoints,
            kFindEvaluation, kModelsToEvaluate, kKeepIfFinished, kFindBaselines, kSideEvaluationsOf,
            kPrepareSideEvaluation, kDecodeToPcm, kLookInsideClip, kRenderReport, kSurveyMachine, kKindOfPath,
            kOptionsToTrainOn, kInspectModel, kFetchModel, kReadDraftData, kPreviewDraftData);
    return handlers;
}

/// One request while it is performed. A cancelled one ends at its next report of progress.
class ServedCall : public Reporter {
public:
    ServedCall(Wire& wire, WireMessage request)
        : wire_(wire),
          request_(std::move(request)),
          done_(std::async(std::launch::async, [this] { perform(); })) {}
    ~ServedCall() override { cancel(); }

    void cancel() { isCancelled_ = true; }
    bool isDone() const { return done_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

    void info(const std::string& message) override { reply({{{"note", Note{message}}}}); }
    void warning(const std::string& message) override { reply({{{"note", Note{message, true}}}}); }

    void progress(const Progress& update) override {
        if (isCancelled_) {
            throw Stopped(SIGTERM);
        }
        if (!update.task.empty() && (sinceProgress_.seconds() > 0.2 || update.done == update.total)) {
            sinceProgress_ = {};
            reply({{{"progress", update}}});
        }
    }

private:
    void perform() {
        try {
            reply(callHandlers().at(request_.content.at("call").get<std::string>())(request_, *this));
        } catch (const std::exception& error) {
            reply({{{"error", error.what()}, {"status", exitStatusOf(error)}}});
        }
    }

    void reply(WireMessage message) {
        message.content["id"] = request_.content["id"];
        wire_.send(message);
    }

    Wire& wire_;
    const WireMessage request_;
    std::atomic<bool> isCancelled_ = false;
    Stopwatch sinceProgress_;
    std::future<void> done_;  ///< last, so that the thread starts after the rest, and ends before it
};

}  // namespace

void serveCalls(Wire& wire) {
    writeAll(wire.output(), fmt::format("\n{}{}\n", kGreetingPrefix, kServedVersion), "to the connection");
    std::map<int64_t, ServedCall> calls;
    while (std::optional<WireMessage> request = wire.receive()) {
        std::erase_if(calls, [](const auto& call) { return call.second.isDone(); });
        const int64_t id = request->content.at("id");
        if (!request->content.contains("cancel")) {
            calls.try_emplace(id, wire, std::move(*request));
        } else if (calls.contains(id)) {
            calls.at(id).cancel();
        }
    }
}

}  // namespace wavtune::commands
