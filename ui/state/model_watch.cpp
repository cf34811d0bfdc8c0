#include "ui/state/model_watch.h"

#include "core/commands/host/draft_calls.h"
#include "core/commands/host/sending.h"

namespace wavtune {

ModelWatch::ModelWatch(const DraftOptions& draft, const ChosenHost& host) : draft_(draft), host_(host) {
    connect(&host, &ChosenHost::changed, this, &ModelWatch::follow);
    connect(&draft, &DraftOptions::changed, this, &ModelWatch::follow);
}

std::pair<commands::Host, data::ModelSource> ModelWatch::locate() const {
    data::ModelSource source = launch::modelSourceOf(draft_.options());
    const commands::Host host = commands::hostOfPlace(source.nameOrPath, host_.host());
    source.nameOrPath = host.ownPathOf(source.nameOrPath);
    return {host, source};
}

void ModelWatch::follow() {
    const auto [host, source] = locate();
    const Json watched = {host.name(), source.nameOrPath, source.revision, source.cacheDir.native(),
                          source.language};
    if (std::exchange(watched_, watched) != watched) {
        downloading_.cancel();
        downloadProblem_.clear();
        reload();
    }
}

void ModelWatch::reload() {
    if (!draft_.options().has("model_name_or_path")) {
        inspecting_.cancel();
        take({}, {});
        return;
    }
    inspecting_.start(
        [place = locate()](Reporter& /*reporter*/) {
            const auto& [host, source] = place;
            launch::ModelFacts facts = host.call(commands::kInspectModel, source);
            if (const config::ListedModel* listed = config::startingPoints().findModel(source.nameOrPath);
                listed != nullptr && facts.folder.empty()) {
                facts.config = listed->config;
            }
            return facts;
        },
        [this](launch::ModelFacts facts) { take(std::move(facts), {}); },
        [this](const QString& cause) { take({}, cause); });
    emit changed();
}

void ModelWatch::download() {
    downloadProblem_.clear();
    downloading_.start(
        [place = locate()](Reporter& reporter) {
            return place.first.call(commands::kFetchModel, place.second, reporter);
        },
        [this](const fs::path& /*folder*/) { reload(); },
        [this](const QString& cause) {
            downloadProblem_ = cause;
            emit changed();
        });
}

void ModelWatch::take(launch::ModelFacts facts, const QString& problem) {
    facts_ = std::make_shared<launch::ModelFacts>(std::move(facts));
    problem_ = problem;
    emit changed();
}

}  // namespace wavtune
