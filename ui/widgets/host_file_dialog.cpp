#include "ui/widgets/host_file_dialog.h"

#include <QBoxLayout>

#include "ui/base/icons.h"

namespace wavtune {
namespace {

constexpr size_t kMostEntriesListed = 5000;
constexpr int kIsFolderRole = Qt::UserRole;

}  // namespace

HostFileDialog* HostFileDialog::ask(const commands::Host& host, const QString& title, QWidget* parent) {
    auto* dialog = new HostFileDialog(host, title, parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
    return dialog;
}

fs::path HostFileDialog::askAndWait(const commands::Host& host, const QString& title, QWidget* parent) {
    HostFileDialog dialog(host, title, parent);
    fs::path path;
    connect(&dialog, &HostFileDialog::chosen, &dialog, [&path](const fs::path& mirror) { path = mirror; });
    dialog.exec();
    return path;
}

HostFileDialog::HostFileDialog(commands::Host host, const QString& title, QWidget* parent)
    : QDialog(parent),
      host_(std::move(host)),
      path_(new QLineEdit),
      entries_(new QListWidget),
      status_(paragraphLabel("hostFileStatus", "muted")) {
    setWindowTitle(tr("%1 on %2").arg(title, host_.name().c_str()));
    resize(80 * fontMetrics().horizontalAdvance('0'), 26 * fontMetrics().height());
    setNames(path_, "hostPath", tr("Path on the server"));
    setNames(entries_, "hostEntries", tr("Folders and files"));
    QPushButton* up = namedButton("hostFolderUp", tr("Up"));
    QPushButton* take = namedButton("chooseHostPath", tr("Choose"), "primary");
    QPushButton* cancel = namedButton({}, tr("Cancel"));
    auto* top = new QHBoxLayout;
    top->addWidget(path_, 1);
    top->addWidget(up);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(status_, 1);
    for (QPushButton* button : {cancel, take}) {
        bottom->addWidget(button);
    }
    for (QPushButton* button : {up, cancel, take}) {
        button->setAutoDefault(false);  // Enter goes into a folder.
    }
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(top);
    layout->addWidget(entries_, 1);
    layout->addLayout(bottom);

    connect(path_, &QLineEdit::returnPressed, this, [this] { enter(typedPath()); });
    connect(up, &QPushButton::clicked, this,
            [this] { enter(host_.mirrorOf(host_.ownPathOf(folder_).parent_path())); });
    connect(entries_, &QListWidget::currentTextChanged, this, [this](const QString& name) {
        if (!name.isEmpty()) {
            path_->setText(toQString(host_.ownPathOf(folder_) / toPath(name)));
        }
    });
    connect(entries_, &QListWidget::itemActivated, this, [this](const QListWidgetItem* item) {
        item->data(kIsFolderRole).toBool() ? enter(typedPath()) : choose();
    });
    connect(take, &QPushButton::clicked, this, &HostFileDialog::choose);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    enter(host_.mirrorOf("~"));
}

fs::path HostFileDialog::typedPath() const {
    const fs::path typed = toPath(path_->text());
    return host_.mirrorOf(typed.native().starts_with('~') ? typed : host_.ownPathOf(folder_) / typed);
}

void HostFileDialog::enter(const fs::path& mirror) {
    status_->setText(tr("Asking %1…").arg(host_.name().c_str()));
    listing_.start([host = host_, mirror] { return host.call(commands::kListFolder, mirror); },
                   [this](const commands::FolderListing& listing) { display(listing); },
                   [this](const QString& cause) { status_->setText(cause); });
}

void HostFileDialog::display(const commands::FolderListing& listing) {
    folder_ = listing.path;
    entries_->clear();
    for (const bool areFolders : {true, false}) {
        const std::vector<std::string>& names = areFolders ? listing.folders : listing.files;
        const QIcon icon = glyphIcon(areFolders ? Glyph::Folder : Glyph::Document,
                                     areFolders ? &Theme::accent : &Theme::muted);
        for (const std::string& name : std::span(names).first(std::min(names.size(), kMostEntriesListed))) {
            (new QListWidgetItem(icon, toQString(name), entries_))->setData(kIsFolderRole, areFolders);
        }
    }
    path_->setText(toQString(host_.ownPathOf(folder_)));
    status_->setText(tr("Folders: %L1. Files: %L2.").arg(listing.folders.size()).arg(listing.files.size()));
}

void HostFileDialog::choose() {
    emit chosen(typedPath());
    accept();
}

}  // namespace wavtune
