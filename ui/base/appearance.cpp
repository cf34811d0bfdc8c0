#include "ui/base/appearance.h"

#include <QApplication>
#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>
#include <QLibraryInfo>
#include <QMetaEnum>
#include <QPalette>
#include <QSettings>
#include <QStandardPaths>
#include <QTranslator>

#include "ui/base/theme.h"

namespace wavtune {
namespace {

constexpr const char* kSchemeSetting = "window/scheme";
constexpr const char* kPortalPath = "/org/freedesktop/portal/desktop";
constexpr const char* kPortalSettings = "org.freedesktop.portal.Settings";
constexpr const char* kAppearanceGroup = "org.freedesktop.appearance";
constexpr const char* kColourSchemeKey = "color-scheme";

QPalette paletteOf(const QColor& window, const QColor& base, const QColor& text, const QColor& accent) {
    QPalette palette(window, window);
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::AlternateBase, blend(base, text, 0.03F));
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::Highlight, accent);
    palette.setColor(QPalette::HighlightedText, base);
    palette.setColor(QPalette::Link, accent);
    palette.setColor(QPalette::PlaceholderText, blend(base, text, 0.55F));
    for (const auto role :
         {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, blend(base, text, 0.45F));
    }
    return palette;
}

Appearance::Scheme storedScheme() {
    const int value = QMetaEnum::fromType<Appearance::Scheme>().keyToValue(
        QSettings().value(kSchemeSetting).toByteArray().constData());
    return static_cast<Appearance::Scheme>(std::max(0, value));
}

}  // namespace

Appearance::Appearance(QObject* parent) : QObject(parent), chosen_(storedScheme()) {
    apply();
}

void Appearance::choose(Scheme scheme) {
    chosen_ = scheme;
    QSettings().setValue(kSchemeSetting, QMetaEnum::fromType<Scheme>().valueToKey(static_cast<int>(scheme)));
    apply();
}

void Appearance::followDesktop(QDBusConnection bus) {
    qRegisterMetaType<QDBusVariant>();  // D-Bus finds the slot by the spelling of its parameter types.
    bus.connect({}, kPortalPath, kPortalSettings, "SettingChanged", this,
                SLOT(takeSetting(QString, QString, QDBusVariant)));
    QDBusMessage question = QDBusMessage::createMethodCall("org.freedesktop.portal.Desktop", kPortalPath,
                                                           kPortalSettings, "Read");
    question << kAppearanceGroup << kColourSchemeKey;
    auto* watcher = new QDBusPendingCallWatcher(bus.asyncCall(question), this);
    connect(watcher, &QDBusPendingCallWatcher::finished, this, [this, watcher] {
        if (const QDBusPendingReply<QDBusVariant> reply = *watcher; reply.isValid()) {
            takeSetting(kAppearanceGroup, kColourSchemeKey, reply.value());
        }
    });
}

void Appearance::takeSetting(const QString& group, const QString& key, const QDBusVariant& value) {
    if (group != kAppearanceGroup || key != kColourSchemeKey) {
        return;
    }
    QVariant preference = value.variant();
    if (preference.metaType() == QMetaType::fromType<QDBusVariant>()) {  // The portal's Read method returns a
                                                                         // variant inside a variant.
        preference = preference.value<QDBusVariant>().variant();
    }
    desktop_ = preference.toUInt() == 1   ? Scheme::Dark
               : preference.toUInt() == 2 ? Scheme::Light
                                          : Scheme::System;
    apply();
}

void Appearance::apply() {
    const Scheme scheme = chosen_ == Scheme::System ? desktop_ : chosen_;
    if (std::exchange(applied_, scheme) == scheme) {
        return;
    }
    // A palette with no colour set gives way to the platform's.
    QApplication::setPalette(scheme == Scheme::Dark    ? paletteOf(0x30343B, 0x24272D, 0xE6E8EC, 0x6EA8FE)
                             : scheme == Scheme::Light ? paletteOf(0xF2F3F5, 0xFFFFFF, 0x16181D, 0x2563EB)
                                                       : QPalette());
}

void installTranslations(const QLocale& locale, QObject* owner) {
    const auto install = [&](const QString& name, const QStringList& folders) {
        auto* translator = new QTranslator(owner);
        return std::ranges::any_of(folders, [&](const QString& folder) {
            return translator->load(locale, name, "_", folder) && QApplication::installTranslator(translator);
        });
    };
    const QStringList folders = QStringList(QApplication::applicationDirPath() + "/translations") +
                                QStandardPaths::locateAll(QStandardPaths::AppLocalDataLocation,
                                                          "translations", QStandardPaths::LocateDirectory);
    // Qt's translation alone would mirror the window for Arabic or Hebrew while its text is still English.
    if (install("wavtune", folders)) {
        install("qtbase", {QLibraryInfo::path(QLibraryInfo::TranslationsPath)});
    }
}

}  // namespace wavtune
