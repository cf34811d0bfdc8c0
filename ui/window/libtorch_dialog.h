#pragma once

#include <QDialog>

#include "core/platform/libtorch/fetch.h"
#include "ui/base/reporting_job.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Says which PyTorch is in use, and fetches or chooses one. It deletes itself when it is closed.
class LibTorchDialog : public QDialog {
    Q_OBJECT

public:
    explicit LibTorchDialog(QWidget* parent);

    /// Shows the dialog only if LibTorch is missing. `then` is called as soon as it is there.
    static void require(QWidget* parent, const std::function<void()>& then);

signals:
    void checked(bool isReady);

private:
    struct Finding {
        platform::LibTorchOffer offer;
        fs::path torch;  ///< empty if there is none
        std::string problem;
    };

    /// Runs `change` in the background, and then looks for LibTorch again.
    void check(const std::function<void(Reporter&)>& change);
    void display(const Finding& finding);

    QLabel* state_;
    QLabel* question_;
    QLabel* problem_;
    QPushButton* download_;
    QPushButton* choose_;
    std::optional<platform::LibTorchOffer> offer_;
    ReportingJob job_;
};

}  // namespace wavtune
