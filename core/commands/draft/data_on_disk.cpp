#include "core/commands/draft/data_on_disk.h"

#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/data/sources/read_dataset.h"

namespace wavtune::commands {
namespace {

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

}  // namespace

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
        data.clips = std::make_shared<const launch::JobData>(launch::readJobData(sources, notes));
        data.isRead = true;
        data.tiers = data.clips->train.tiers;
        data.evalSplit = sources.eval ? std::optional(sources.eval->split) : std::nullopt;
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

}  // namespace wavtune::commands
