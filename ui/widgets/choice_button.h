#pragma once

#include <QLabel>
#include <QPushButton>

namespace wavtune {

/// A large button with a title, a line that explains it, and a remark opposite the title. With no icon it is
/// one of a set, and a dot marks it while it is checked.
class ChoiceButton : public QPushButton {
public:
    ChoiceButton(const QString& objectName, const QIcon& icon, const QString& title,
                 const QString& explanation);

    void setRemark(const QString& remark, const char* look = "muted");

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    /// A click does not check the button. The owner of the set does.
    void nextCheckState() override {}
    void paintEvent(QPaintEvent* event) override;

private:
    QWidget* mark_;
    QLabel* remark_;
};

}  // namespace wavtune
