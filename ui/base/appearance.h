#pragma once

#include <QDBusConnection>
#include <QDBusVariant>
#include <QObject>

namespace wavtune {

/// Makes the application's palette light or dark, by the user's remembered choice or by the desktop's.
class Appearance : public QObject {
    Q_OBJECT

public:
    enum class Scheme { System, Light, Dark };
    Q_ENUM(Scheme)

    explicit Appearance(QObject* parent);

    Scheme chosen() const { return chosen_; }
    void choose(Scheme scheme);

    /// Asks the desktop's settings portal, now and whenever it changes, since Qt does so only from 6.5 on.
    /// Without a portal, System is the palette that Qt finds.
    void followDesktop(QDBusConnection bus);

private slots:
    void takeSetting(const QString& group, const QString& key, const QDBusVariant& value);

private:
    void apply();

    Scheme chosen_;
    Scheme desktop_ = Scheme::System;
    Scheme applied_ = Scheme::System;
};

/// Installs Qt's and wavtune's translations for the locale. wavtune's are `wavtune_<language>.qm` in a folder
/// `translations`, beside the program or in the user's data folder. `owner` keeps them installed.
void installTranslations(const QLocale& locale, QObject* owner);

}  // namespace wavtune
