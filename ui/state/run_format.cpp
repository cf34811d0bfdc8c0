#include "ui/state/run_format.h"

#include <QCoreApplication>

#include "core/train/run/event_format.h"
#include "ui/base/text.h"

namespace wavtune {

QString stateTitle(train::RunState state) {
    const QString word = train::stateWord(state == train::RunState::None ? train::RunState::Opening : state);
    return word.first(1).toUpper() + word.sliced(1);
}

const char* stateLook(train::RunState state) {
    if (state == train::RunState::Failed || state == train::RunState::Crashed) {
        return "bad";
    }
    return state == train::RunState::Finished ? "good" : train::isGoing(state) ? "busy" : "idle";
}

QString caveatText(int64_t trained, int64_t clips) {
    return QString::fromStdString(train::trainingCaveat(trained, clips));
}

QString caveatText(const train::EvalEvent& scores) {
    return QString::fromStdString(train::trainingCaveat(scores));
}

QString headlineText(const train::EvalEvent& scores) {
    const QString form = scores.accuracy ? QCoreApplication::translate("RunFormat", "accuracy %1")
                                         : QCoreApplication::translate("RunFormat", "WER %1");
    return form.arg(percentText(train::headlineScore(scores))) + caveatText(scores);
}

QString runTitle(const train::RunSummary& run) {
    const QString name = toQString(run.name());
    return run.best ? dotted({name, headlineText(*run.best)}) : name;
}

}  // namespace wavtune
