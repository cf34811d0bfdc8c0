#include "core/eval/review/score_store.h"

#include <ctime>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/json.h"
#include "core/train/run/run_folder.h"

namespace wavtune::eval {
namespace {

/// Indexed by ScoreEdit::Field.
constexpr std::array kScoreFieldKeys = {"verdict", "note", "corrected_text"};
constexpr int64_t kMaxScoresBytes = 1024 * kMiB;

std::string lineOfEdit(const ScoreEdit& edit) {
    Json line = {{"format_version", kScoresFormatVersion},
                 {"time", std::time(nullptr)},
                 {"audio_filepath", edit.clip.audio},
                 {"offset", edit.clip.offset},
                 {"duration", edit.clip.duration},
                 {kScoreFieldKeys.at(static_cast<size_t>(edit.field)), edit.value}};
    if (edit.field == ScoreEdit::Field::Verdict) {
        line["pred_text"] = edit.predictedText;
    }
    return toLine(line) + '\n';
}

/// None if the line is not one of ours. Throws Json::exception for a value of the wrong type.
std::vector<ScoreEdit> editsInLine(const Json& line, const MovedFiles& moved) {
    auto clip = line.get<train::Prediction>();
    clip.audio = moved.current(clip.audio);
    std::vector<ScoreEdit> edits;
    for (size_t field = 0; field < kScoreFieldKeys.size() && !clip.audio.empty(); ++field) {
        if (const auto value = line.find(kScoreFieldKeys.at(field)); value != line.end()) {
            const ScoreEdit edit{ClipKey::of(clip), clip.predictedText, static_cast<ScoreEdit::Field>(field),
                                 value->get<std::string>()};
            if (edit.field == ScoreEdit::Field::Verdict && !edit.value.empty() && !verdictNamed(edit.value)) {
                return {};
            }
            edits.push_back(edit);
        }
    }
    return edits;
}

}  // namespace

Scores ScoreStore::read(const fs::path& file, Reporter& reporter) {
    openFile(file, O_RDONLY | O_NONBLOCK);  // This throws with the reason if the file cannot be read.
    ScoreStore store(file);
    store.readNewLines();
    const int64_t damaged = std::ssize(store.damagedLines_);
    if (damaged > 1 && damaged >= store.linesRead_ && store.saved_->corrections().empty()) {
        throw InputError("{} holds no scores or corrections; name a run's review/scores.jsonl",
                         file.string());
    }
    if (damaged > 0) {
        reporter.warning(store.describeDamage());
    }
    return *store.saved_;
}

void ScoreStore::save(const ScoreEdit& edit) {
    unsaved_.push_back(edit);
    tryToWrite();
}

ScoreStore::State ScoreStore::sync() {
    tryToWrite();
    State state;
    try {
        readNewLines();
        if (const std::string reason = whyUnwritable(file_); !reason.empty() && unsaved_.empty()) {
            throw InputError("{} cannot be written ({}); to score, copy the run to a folder of your own",
                             file_.string(), reason);
        }
    } catch (const std::exception& error) {
        state.problem = error.what();
        state.takesEdits = false;
    }
    state.scores = saved_;
    if (!unsaved_.empty()) {
        const auto scores = std::make_shared<Scores>(*saved_);
        for (const ScoreEdit& edit : unsaved_) {
            scores->apply(edit);
        }
        state.scores = scores;
        state.isSaved = false;
        state.problem = fmt::format("{} not saved yet: {}. Mend that, or export, before you leave this run",
                                    countOf(std::ssize(unsaved_), "change"), writeFailure_);
    } else if (state.problem.empty() && !damagedLines_.empty()) {
        state.problem = describeDamage();
    }
    return state;
}

std::string ScoreStore::describeDamage() const {
    return fmt::format("{}:{} is not a score, so it is skipped ({} in all); mend or remove it",
                       file_.string(), damagedLines_.front(), countOf(std::ssize(damagedLines_), "line"));
}

void ScoreStore::tryToWrite() {
    if (unsaved_.empty()) {
        return;
    }
    try {
        write();
        unsaved_.clear();
    } catch (const std::exception& error) {
        writeFailure_ = error.what();
    }
}

void ScoreStore::write() const {
    std::error_code reportedOnOpening;
    fs::create_directories(file_.parent_path(), reportedOnOpening);
    const FileDescriptor file = openFile(file_, O_RDWR | O_CREAT | O_APPEND);
    flock(file.get(), LOCK_EX);  // On a file system without locks, O_APPEND is all there is.
    const int64_t size = lseek(file.get(), 0, SEEK_END);
    endTornLine(file, file_);
    std::string lines;
    for (const ScoreEdit& edit : unsaved_) {
        lines += lineOfEdit(edit);
    }
    writeAll(file, lines, file_);
    syncToDisk(file_);
    if (size == 0) {
        syncToDisk(file_.parent_path());
        syncToDisk(file_.parent_path() / "..");
    }
}

void ScoreStore::readNewLines() {
    std::string fresh;
    bool isAsLeft = bytesRead_ == 0;
    if (std::error_code toldByWhyUnwritable; fs::exists(file_, toldByWhyUnwritable)) {
        const FileDescriptor file = openFile(file_, O_RDONLY | O_NONBLOCK);
        flock(file.get(), LOCK_SH);
        const int64_t size = lseek(file.get(), 0, SEEK_END);
        if (!fs::is_regular_file(file_) || size > kMaxScoresBytes) {
            throw InputError("{} is not a file of scores; move it away", file_.string());
        }
        isAsLeft = readAt(file, bytesRead_ - std::ssize(lastLine_), std::ssize(lastLine_)) == lastLine_;
        const int64_t start = isAsLeft ? bytesRead_ : 0;
        fresh = readAt(file, start, std::max<int64_t>(0, size - start));
    }
    if (isAsLeft && fresh.empty()) {
        return;
    }
    if (!isAsLeft) {
        saved_ = std::make_shared<Scores>();
        bytesRead_ = linesRead_ = 0;
        lastLine_.clear();
        damagedLines_.clear();
    }
    const auto scores = std::make_shared<Scores>(*saved_);
    saved_ = scores;
    for (std::string_view rest = fresh; !rest.empty();) {
        const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
        if (!applyLine(line, *scores)) {
            damagedLines_.push_back(linesRead_ + 1);
        }
        rest.remove_prefix(line.size());
        bytesRead_ += std::ssize(line);
        linesRead_ += line.ends_with('\n') ? 1 : 0;
        lastLine_ = line;
    }
}

bool ScoreStore::applyLine(std::string_view line, Scores& scores) const {
    if (line.find_first_not_of(" \t\r\n") == std::string_view::npos) {
        return true;
    }
    Json object;
    try {
        object = parseJson(line, {});
    } catch (const InputError&) {
        return false;
    }
    if (object.is_object() && object.value("format_version", Json()).is_number()) {
        requireKnownFormat(object, file_, kScoresFormatVersion);
    }
    try {
        const std::vector<ScoreEdit> edits = editsInLine(object, moved_);
        for (const ScoreEdit& edit : edits) {
            scores.apply(edit);
        }
        return !edits.empty();
    } catch (const Json::exception&) {
        return false;
    }
}

}  // namespace wavtune::eval
