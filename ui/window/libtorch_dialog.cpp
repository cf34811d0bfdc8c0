#include "ui/window/libtorch_dialog.h"

#include "core/platform/devices/device_choice.h"
#include "core/platform/libtorch/libtorch.h"

namespace wavtune {

LibTorchDialog::LibTorchDialog(QWidget* parent)
    : QDialog(parent),
      state_(paragraphLabel("libTorchState")),
      question_(paragraphLabel("libTorchQuestion")),
      problem_(paragraphLabel("libTorchProblem", "alert")),
      download_(namedButton("fetchLibTorch", tr("Download"), "primary")),
      choose_(namedButton("chooseLibTorch", tr("Use a Python environment…"))) {
    setWindowTitle(tr("PyTorch's libraries"));
    setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* close = namedButton("closeLibTorch", tr("Close"));
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(choose_);
    buttons->addSpacing(fontMetrics().height() * 8);
    buttons->addStretch();
    buttons->addWidget(close);
    buttons->addWidget(download_);
    auto* layout = new QVBoxLayout(this);
    layout->setSizeConstraint(QLayout::SetFixedSize);
    layout->setContentsMargins(20, 18, 20, 16);
    layout->setSpacing(12);
    for (QWidget* row :
         std::initializer_list<QWidget*>{headingLabel(windowTitle(), 1.25), state_, question_, problem_,
                                         progressView("libTorchProgress", job_, tr("Looking…"))}) {
        layout->addWidget(row);
    }
    layout->addLayout(buttons);
    download_->setDefault(true);

    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    connect(download_, &QPushButton::clicked, this,
            [this] { check([offer = *offer_](Reporter& reporter) { offer.accept(reporter); }); });
    connect(choose_, &QPushButton::clicked, this, [this] {
        connect(
            openFileDialog(this, tr("Choose an environment that has PyTorch"), QFileDialog::Directory),
            &QFileDialog::fileSelected, this, [this](const QString& folder) {
                check([place = toPath(folder)](Reporter& /*reporter*/) { platform::chooseLibTorch(place); });
            });
    });
    connect(&job_, &ReportingJob::progressed, this, [this] {
        download_->setEnabled(!job_.isRunning() && offer_ && !offer_->wheels.empty());
        choose_->setEnabled(!job_.isRunning());
    });
    check([](Reporter& /*reporter*/) {});
}

void LibTorchDialog::require(QWidget* parent, const std::function<void()>& then) {
    auto* dialog = new LibTorchDialog(parent);
    connect(dialog, &LibTorchDialog::checked, dialog, [dialog, then](bool isReady) {
        if (isReady) {
            dialog->accept();
            then();
        } else if (!dialog->isVisible()) {
            dialog->open();
        }
    });
}

void LibTorchDialog::check(const std::function<void(Reporter&)>& change) {
    problem_->hide();
    job_.start(
        [change](Reporter& reporter) {
            change(reporter);
            Finding finding{platform::LibTorchOffer(platform::surveyVisibleGpus())};
            try {
                finding.torch = platform::requireLibTorch(finding.offer.isForGpus).path;
            } catch (const platform::LibTorchMissing&) {  // The download offer already explains this.
            } catch (const InputError& error) {
                finding.problem = error.what();
            }
            return finding;
        },
        [this](const Finding& finding) { display(finding); },
        [this](const QString& cause) { showIfAny(problem_, cause); });
}

void LibTorchDialog::display(const Finding& finding) {
    offer_ = finding.offer;
    const bool isReady = !finding.torch.empty();
    state_->setText(isReady ? tr("wavtune computes with the PyTorch in %1.").arg(shortPath(finding.torch))
                            : tr("To train on this computer, wavtune needs %1. Reviewing runs and driving a "
                                 "server work without it.")
                                  .arg(platform::describeBuiltLibTorch().c_str()));
    showIfAny(question_, offer_->wheels.empty() ? "" : offer_->question().c_str());
    showIfAny(problem_, (finding.problem.empty() ? offer_->caveat : finding.problem).c_str());
    download_->setEnabled(!offer_->wheels.empty());
    download_->setFocus();
    emit checked(isReady);
}

}  // namespace wavtune
