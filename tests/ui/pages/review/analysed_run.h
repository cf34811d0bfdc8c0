#pragma once

#include <QComboBox>

#include "tests/ui/reviewed_run.h"
#include "ui/pages/review/clip/alignment_view.h"

namespace wavtune::test {

/// A ReviewedRun whose three clips are the test's own, with the means to work its panels.
class AnalysedRun : public ReviewedRun {
public:
    /// A part of a.wav, whose predicted words take 0.2 s each.
    Prediction part(double offset, const std::string& text, const std::string& predicted) const {
        Prediction clip{.audio = scratch / "a.wav",
                        .offset = offset,
                        .duration = 1,
                        .text = text,
                        .predictedText = predicted};
        for (int place = 0; const std::string& word : splitIntoWords(predicted)) {
            clip.words.push_back({word, place / 5.0, (place + 1) / 5.0, 0.9});
            ++place;
        }
        return clip;
    }

    void record(EvalEvent event, const std::vector<Prediction>& predictions) const {
        event.predictions = fmt::format("{}{}.jsonl", event.set, event.step);
        writePredictions(scratch / event.predictions, predictions);
        EventWriter(scratch / "events.jsonl").write(event);
    }

    std::vector<float> soundOf(double start, double end) const {
        const std::vector<float> all = decodeAudio(scratch / "a.wav");
        return {all.begin() + std::lround(start * kSampleRate), all.begin() + std::lround(end * kSampleRate)};
    }

    void clickView(int number) const {
        auto* views = window.widget<QTabBar>("reviewViews");
        QTest::mouseClick(views, Qt::LeftButton, {}, views->tabRect(number).center());
    }

    void clickCell(const QString& name, int row, int column = 0) const {
        const auto* view = window.widget<QTableView>(name);
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {},
                          view->visualRect(view->model()->index(row, column)).center());
    }

    /// The first cells of each row, with `|` between cells and `;` between rows.
    QString lines(const QString& name, int columns) const {
        const QAbstractItemModel* model = window.widget<QTableView>(name)->model();
        QStringList rows;
        for (int row = 0; row < model->rowCount(); ++row) {
            QStringList texts;
            for (int column = 0; column < columns; ++column) {
                texts << model->index(row, column).data().toString();
            }
            rows << texts.join('|');
        }
        return rows.join(';');
    }

    bool fitsSmallScreens() const {
        return window.width() == 1280 && window.minimumSizeHint().height() <= 700;
    }
};

}  // namespace wavtune::test
