// Release 0.1.0 kept each of the window's transcripts in a numbered folder. Those folders are left as they
// are, but for a file that says that they have been taken in.
#include <algorithm>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/data/clips/locate.h"
#include "core/eval/archive/archive.h"
#include "core/train/run/known_runs.h"

namespace wavtune::eval {
namespace {

std::vector<Json> rowsOfKeptFile(const fs::path& file) {
    return parseJsonLog(fs::exists(file) ? readFile(file, 1024 * kMiB) : "");
}

void takeInKeptTranscript(const fs::path& folder, const Archive& archive) {
    const Json entry = readJsonObject(folder / "transcript.json");
    requireKnownFormat(entry, folder / "transcript.json");
    const std::string audio = entry.at("audio_filepath");
    // A recording may have had several transcripts, and each stays one of its own.
    const Recording recording{.file = audio,
                              .name = fs::path(audio).stem(),
                              .seconds = entry.at("duration"),
                              .hash = data::contentKeyOf(audio),
                              .id = "kept-" + folder.filename().native()};
    Draft draft{.model = entry.at("model")};
    for (const Json& row : rowsOfKeptFile(folder / "utterances.jsonl")) {
        draft.utterances.emplace_back(row.get<Utterance>()).author = Author::Model;
    }
    std::vector<TranscriptEdit> edits;
    for (const Json& row : rowsOfKeptFile(folder / "corrections.jsonl")) {
        if (const size_t index = row.at("utterance"); index < draft.utterances.size()) {
            const Utterance& heard = draft.utterances[index];
            Utterance typed = reworded(heard, row.at("text").get<std::string>());
            typed.author = typed.text() == heard.text() ? Author::Model : Author::Person;
            edits.push_back(editTo(typed));
        }
    }
    archive.save(recording, draft);
    archive.save(recording, edits);
    archive.add({recording});
}

}  // namespace

Archive openOwnArchive() {
    Archive archive(train::ownArchiveFolder());
    for (const fs::path& folder : entriesIn(stateFolder() / "transcripts")) {
        try {
            if (const fs::path mark = folder / "taken_in"; !fs::exists(mark)) {
                takeInKeptTranscript(folder, archive);
                writeFileAtomically(mark, "This transcript is now in " + archive.root().native() + '\n');
            }
        } catch (const std::exception&) {  // Release 0.1.0 did not list an unfinished or damaged one either.
        }
    }
    return archive;
}

}  // namespace wavtune::eval
