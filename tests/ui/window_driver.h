#pragma once

#include <qcustomplot.h>

#include <QLabel>
#include <QPushButton>
#include <QTest>

#include "ui/window/main_window.h"

namespace wavtune::test {

/// An ALSA configuration whose one device cannot be opened. PortAudio 19.6 aborts on one that names none.
inline constexpr const char* kAlsaWithoutDevices = "pcm.default { type file }";

/// The real window, shown, with its widgets at hand by object name.
class WindowDriver : public MainWindow {
public:
    /// By default it starts runs with the stand-in trainer, and finds no GPU driver.
    explicit WindowDriver(const fs::path& trainer = fs::read_symlink("/proc/self/exe"),
                          const std::string& nvmlLibrary = "absent")
        : MainWindow(trainer, nvmlLibrary) {
        resize(1280, 720);
        show();
        if (!QTest::qWaitForWindowActive(this)) {
            throw std::runtime_error("the window did not open");
        }
    }

    template <class Widget = QWidget>
    Widget* widget(const QString& name) const {
        auto* found = findChild<Widget*>(name);
        if (found == nullptr) {
            throw std::runtime_error("no widget is named " + name.toStdString());
        }
        return found;
    }

    /// Empty while the label is hidden.
    QString text(const QString& name) const {
        const auto* label = widget<QLabel>(name);
        return label->isVisible() ? label->text() : QString();
    }

    bool shows(const QString& name) const { return widget(name)->isVisible(); }

    void click(const QString& name) const {
        if (!shows(name) || !widget(name)->isEnabled()) {
            throw std::runtime_error(name.toStdString() + " cannot be clicked");
        }
        QTest::mouseClick(widget(name), Qt::LeftButton);
    }

    void goTo(const QString& page) const {
        const auto* list = widget<QListWidget>("pageList");
        const QRect item = list->visualItemRect(list->findItems(page, Qt::MatchExactly).at(0));
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, item.center());
    }

    QCustomPlot* plot(const QString& card) const { return widget(card)->findChild<QCustomPlot*>(); }

    /// The values that a plot holds under a name in its legend.
    QList<double> curve(const QString& card, const QString& name) const {
        QList<double> values;
        for (int i = 0; i < plot(card)->graphCount(); ++i) {
            if (const QCPGraph* graph = plot(card)->graph(i); graph->name() == name) {
                for (const QCPGraphData& point : *graph->data()) {
                    values << point.value;
                }
            }
        }
        return values;
    }
};

}  // namespace wavtune::test
