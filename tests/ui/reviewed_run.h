#pragma once

#include <QHeaderView>

#include "core/base/random.h"
#include "core/eval/review/clip_query.h"
#include "core/speech/audio/audio.h"
#include "core/train/run/event_log.h"
#include "tests/ui/review_driver.h"

namespace wavtune::test {

/// A run whose evaluations the test writes, open on the Review page.
class ReviewedRun {
public:
    ReviewedRun() {
        std::vector<float> noise(size_t{2} * kSampleRate);
        Random random(RandomKey(1));
        for (float& sample : noise) {
            sample = static_cast<float>(0.1 + 0.5 * random.uniform());  // Never zero, unlike the padding.
        }
        writeAudio(scratch / "a.wav", noise);
        events_.write(StartEvent{0, 30, "base", {"CPU"}});
    }

    /// Three clips: all of a.wav, a part of it, and a file that is gone.
    void evaluate(int64_t step, const std::string& firstPrediction) {
        const std::string file = fmt::format("{}.jsonl", step);
        writePredictions(
            scratch / file,
            {{.audio = scratch / "a.wav",
              .duration = 2,
              .speaker = "s1",
              .text = "the cat sat",
              .predictedText = firstPrediction,
              .words = {{"the", 0.25, 0.5}, {"cat", 0.5, 1}, {"sad", 1, 1.5}}},
             {.audio = scratch / "a.wav",
              .offset = 0.5,
              .duration = 1,
              .speaker = "<i>s2",
              .text = "<b>x</b>",
              .predictedText = "y"},
             {.audio = scratch / "gone.wav", .duration = 10, .text = "on it", .predictedText = "on it"}});
        events_.write(EvalEvent{.step = step, .predictions = file});
    }

    bool open() { return openIn(window); }

    bool openIn(WindowDriver& any) const {
        any.openRun().open(scratch.path());
        if (!QTest::qWaitFor([&any] { return !any.openRun().history().evaluations().empty(); })) {
            return false;
        }
        any.goTo("Review");
        return QTest::qWaitFor([&any] {
            const bool knowsScores = any.widget("verdict_correct")->isEnabled() || any.shows("reviewProblem");
            return knowsScores && any.text("scoreTally").endsWith("of 3 scored");
        });
    }

    /// The alignment, as a screen reader gets it.
    QString aligned() const { return window.widget("alignment")->accessibleDescription(); }

    QTableView* table() const { return window.widget<QTableView>("predictions"); }

    void clickHeading(ClipColumn column) const {
        const int number = static_cast<int>(column);
        const QHeaderView* header = table()->horizontalHeader();
        const int x = header->sectionViewportPosition(number) + header->sectionSize(number) / 2;
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {x, header->height() / 2});
    }

    QStringList cells(ClipColumn column) const {
        QStringList texts;
        for (int row = 0; row < table()->model()->rowCount(); ++row) {
            texts << table()->model()->index(row, static_cast<int>(column)).data().toString();
        }
        return texts;
    }

    Scratch scratch;
    WindowDriver window;

private:
    EventWriter events_{scratch / "events.jsonl"};
};

/// Sends a key, or types, where the focus is.
inline void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    QTest::keyClick(QApplication::focusWidget(), key, modifiers);
}

inline void typeText(const QString& text) {
    QTest::keyClicks(QApplication::focusWidget(), text);
}

}  // namespace wavtune::test
