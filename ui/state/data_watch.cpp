#include "ui/state/data_watch.h"

#include "core/commands/host/draft_calls.h"
#include "core/commands/host/sending.h"

namespace wavtune {
namespace {

bool decidesSources(const config::OptionSpec& spec) {
    const bool namesSource = spec.type == config::OptionType::Path ||
                             spec.type == config::OptionType::PathOrName ||
                             spec.type == config::OptionType::Text;
    return (spec.group == config::OptionGroup::Data && namesSource) || spec.name == "eval_holdout" ||
           spec.name == "task" || spec.name == "do_eval" || spec.name == "load_best_model_at_end" ||
           spec.name == "eval_sets" || spec.name == "eval_strategy" || spec.name == "recipe" ||
           spec.name == "choose_on_test_data" || spec.name == "train_on_all_clips" ||
           spec.hasTag(config::kReading);
}

bool decidesPreview(const config::OptionSpec& spec) {
    return spec.group == config::OptionGroup::Data || spec.name == "vocab" || spec.name == "task";
}

/// A server reads its data with the corrections that were made here, but needs no model's weights for that.
config::Options readableOn(const commands::Host& host, config::Options options, Reporter& reporter) {
    for (const char* name : {"model_name_or_path", "tokenizer_name_or_path", "language_model",
                             "unlabeled_file", "noise_file", "output_dir"}) {
        options.set(name, nullptr);
    }
    return commands::withInputsSent(options, host, reporter);
}

commands::DataOnDisk readOn(const commands::Host& host, const config::Options& options,
                            const commands::DataOnDisk& earlier, Reporter& reporter) {
    if (!host.isLocal()) {
        return host.call(commands::kReadDraftData, readableOn(host, options, reporter),
                         /*reloads=*/!earlier.isRead, reporter);
    }
    commands::DataOnDisk data = commands::readFromDisk(options, earlier, reporter);
    if (data.clips != earlier.clips) {
        const auto held = shareLarge(data.clips);
        data.clips = {held, held->get()};
    }
    return data;
}

}  // namespace

DataWatch::DataWatch(const DraftOptions& draft, const ModelWatch& model, const ChosenHost& host)
    : draft_(draft), model_(model), host_(host) {
    connect(&host, &ChosenHost::changed, this, &DataWatch::follow);
    connect(&draft, &DraftOptions::changed, this, &DataWatch::follow);
    connect(&model, &ModelWatch::changed, this, &DataWatch::follow);
}

commands::Host DataWatch::host() const {
    return commands::hostOfData(draft_.options(), host_.host());
}

Json DataWatch::sourcesNow() const {
    return {valuesOf(draft_.options(), decidesSources), host().name()};
}

bool DataWatch::isChosen() const {
    return draft_.options().has("train_file") || draft_.options().has("dataset_name");
}

void DataWatch::reload() {
    onDisk_.clips.reset();
    onDisk_.isRead = false;
    read();
}

void DataWatch::follow() {
    if (sourcesNow() != readWith_) {
        read();
    } else if (onDisk_.isRead && !reading_.isRunning() &&
               (valuesOf(draft_.options(), decidesPreview) != previewedWith_ ||
                model_.facts() != previewedModel_)) {
        makePreview();
    }
}

void DataWatch::read() {
    readWith_ = sourcesNow();
    previewing_.cancel();
    if (!isChosen()) {
        reading_.cancel();
        onDisk_ = {};
        take(nullptr, {});
        return;
    }
    const auto arrive = [this](commands::DataOnDisk data) {
        onDisk_ = std::move(data);
        if (onDisk_.isRead) {
            makePreview();
        } else {
            take(nullptr, QString::fromStdString(onDisk_.problem));
        }
    };
    reading_.start([machine = host(), options = draft_.options(), earlier = onDisk_](
                       Reporter& reporter) { return readOn(machine, options, earlier, reporter); },
                   arrive, [arrive](const QString& cause) { arrive({.problem = cause.toStdString()}); });
    emit changed();
}

void DataWatch::makePreview() {
    previewedWith_ = valuesOf(draft_.options(), decidesPreview);
    previewedModel_ = model_.facts();
    previewing_.start(
        [machine = host(), clips = onDisk_.clips, options = draft_.options(),
         model = previewedModel_](Reporter& reporter) {
            if (clips) {
                return shareLarge(commands::previewData(*clips, options, *model, reporter));
            }
            launch::ModelFacts facts = *model;
            facts.folder = facts.folder.filename();  // It only tells that the model is at hand.
            return shareLarge(machine.call(commands::kPreviewDraftData,
                                           readableOn(machine, options, reporter), facts, reporter));
        },
        [this](std::shared_ptr<const commands::DataPreview> preview) {
            const QString obstacle = QString::fromStdString(preview->obstacle);
            take(std::move(preview), obstacle);
        },
        [this](const QString& cause) { take(nullptr, cause); });
    emit changed();
}

void DataWatch::take(std::shared_ptr<const commands::DataPreview> preview, const QString& problem) {
    preview_ = std::move(preview);
    problem_ = problem;
    emit changed();
}

}  // namespace wavtune
