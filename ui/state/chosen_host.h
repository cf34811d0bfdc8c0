#pragma once

#include <QObject>

#include "core/commands/ssh/host.h"

namespace wavtune {

/// The machine on which new runs start, and whose runs are listed. An open run stays on its own.
class ChosenHost : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    const commands::Host& host() const { return host_; }

    void choose(const commands::Host& host) {
        if (std::exchange(host_, host) != host) {
            emit changed();
        }
    }

signals:
    void changed();

private:
    commands::Host host_;
};

}  // namespace wavtune
