#include "ui/state/data_watch.h"

#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/data/sources/read_dataset.h"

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

/// Those in which the raw bytes of `line` are valid.
std::vector<data::Choice> encodingsFor(const std::string& line) {
    std::vector<data::Choice> choices;
    for (const auto& [name, description] : commonEncodings()) {
        // A long line is cut short, perhaps inside a character, so its end is not checked.
        if (const auto [text, faultAt] = Transcoder(name).convert(line, /*isLast=*/false); !faultAt) {
            choices.push_back(
                {fmt::format("{} ({})", name, description), printable(text), {{"text_encoding", name}}});
        }
    }
    return choices;
}

DataOnDisk readFromDisk(const config::Options& options, const DataOnDisk& earlier, Reporter& reporter) {
    DataOnDisk data;
    NoteTaker notes(&reporter);
    try {
        if (const auto source = launch::dataSourceFor(launch::DataRole::Training, options, notes)) {
            NoteTaker duplicateNotes(&reporter);
            data.splits = source->split.empty() ? std::vector<std::string>()
                                                : data::listSplits(*source, duplicateNotes);
            data.table = data::previewTable(*source, duplicateNotes);
        }
        const launch::JobSources sources = launch::jobSourcesFor(options, true, notes);
        if (earlier.clips && earlier.clips->sources == sources) {
            return earlier;
        }
        data.clips = shareLarge(launch::readJobData(sources, notes));
    } catch (const EncodingError& error) {
        data.problem = error.what();
        data.choices = encodingsFor(error.line());
    } catch (const data::ChoiceNeeded& error) {
        data.problem = error.what();
        data.choices = error.choices();
    } catch (const InputError& error) {
        data.problem = error.what();
    }
    data.notes = notes.notes();
    return data;
}

}  // namespace

DataWatch::DataWatch(const DraftOptions& draft, const ModelWatch& model) : draft_(draft), model_(model) {
    connect(&draft, &DraftOptions::changed, this, &DataWatch::follow);
    connect(&model, &ModelWatch::changed, this, &DataWatch::follow);
}

bool DataWatch::isChosen() const {
    return draft_.options().has("train_file") || draft_.options().has("dataset_name");
}

void DataWatch::reload() {
    onDisk_.clips.reset();
    read();
}

void DataWatch::follow() {
    if (valuesOf(draft_.options(), decidesSources) != readWith_) {
        read();
    } else if (onDisk_.clips && !reading_.isRunning() &&
               (valuesOf(draft_.options(), decidesPreview) != previewedWith_ ||
                model_.facts() != previewedModel_)) {
        makePreview();
    }
}

void DataWatch::read() {
    readWith_ = valuesOf(draft_.options(), decidesSources);
    previewing_.cancel();
    if (!isChosen()) {
        reading_.cancel();
        onDisk_ = {};
        take(nullptr, {});
        return;
    }
    const auto arrive = [this](DataOnDisk data) {
        onDisk_ = std::move(data);
        if (onDisk_.clips) {
            makePreview();
        } else {
            take(nullptr, QString::fromStdString(onDisk_.problem));
        }
    };
    reading_.start([options = draft_.options(), earlier = onDisk_](
                       Reporter& reporter) { return readFromDisk(options, earlier, reporter); },
                   arrive, [arrive](const QString& cause) { arrive({.problem = cause.toStdString()}); });
    emit changed();
}

void DataWatch::makePreview() {
    previewedWith_ = valuesOf(draft_.options(), decidesPreview);
    previewedModel_ = model_.facts();
    previewing_.start(
        [clips = onDisk_.clips, options = draft_.options(), model = previewedModel_](Reporter& reporter) {
            return shareLarge(commands::previewData(*clips, options, *model, reporter));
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
