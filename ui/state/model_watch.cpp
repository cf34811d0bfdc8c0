#include "ui/state/model_watch.h"

namespace wavtune {

ModelWatch::ModelWatch(const DraftOptions& draft) : draft_(draft) {
    connect(&draft, &DraftOptions::changed, this, &ModelWatch::follow);
}

void ModelWatch::follow() {
    const data::ModelSource source = launch::modelSourceOf(draft_.options());
    const Json watched = {source.nameOrPath, source.revision, source.cacheDir.native(), source.language};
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
    const data::ModelSource source = launch::modelSourceOf(draft_.options());
    inspecting_.start(
        [source](Reporter& /*reporter*/) {
            launch::ModelFacts facts = launch::inspectModel(source);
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
    downloading_.start([source = launch::modelSourceOf(draft_.options())](
                           Reporter& reporter) { return data::fetchModel(source, reporter); },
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
