#include "ui/state/run_format.h"

#include <QCoreApplication>

#include "core/train/run/event_format.h"
#include "ui/base/text.h"

namespace wavtune {

QString stateTitle(RunState state) {
    const QString word = stateWord(state == RunState::None ? RunState::Opening : state);
    return word.first(1).toUpper() + word.sliced(1);
}

const char* stateLook(RunState state) {
    if (state == RunState::Failed || state == RunState::Crashed) {
        return "bad";
    }
    return state == RunState::Finished ? "good" : isGoing(state) ? "busy" : "idle";
}

QString caveatText(int64_t trained, int64_t clips) {
    return QString::fromStdString(trainingCaveat(trained, clips));
}

QString caveatText(const EvalEvent& scores) {
    return QString::fromStdString(trainingCaveat(scores));
}

QString headlineText(const EvalEvent& scores) {
    const QString form = scores.accuracy ? QCoreApplication::translate("RunFormat", "accuracy %1")
                                         : QCoreApplication::translate("RunFormat", "WER %1");
    return form.arg(percentText(headlineScore(scores))) + caveatText(scores);
}

}  // namespace wavtune
