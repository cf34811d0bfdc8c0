#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <QCoreApplication>
#include <QThreadPool>

namespace wavtune {

/// Runs work off the GUI thread and hands its result back on it. The result is dropped if the job has been
/// started anew, cancelled or destroyed meanwhile. `work` may outlive the job, so it must own what it uses.
class BackgroundJob {
public:
    explicit BackgroundJob(QThreadPool* pool = QThreadPool::globalInstance()) : pool_(pool) {}

    /// `failed` gets the message of whatever `work` throws.
    template <class Work, class Done, class Failed>
    void start(Work work, Done done, Failed failed) {
        ticket_ = std::make_shared<bool>();
        pool_->start([work = std::move(work), done = std::move(done), failed = std::move(failed),
                      ticket = std::weak_ptr(ticket_), application = QCoreApplication::instance()] {
            if (ticket.expired()) {
                return;
            }
            std::function<void()> deliver;
            try {
                const auto result = std::make_shared<decltype(work())>(work());
                deliver = [done, result] { done(std::move(*result)); };
            } catch (const std::exception& error) {
                deliver = [failed, cause = QString::fromUtf8(error.what())] { failed(cause); };
            }
            QMetaObject::invokeMethod(application, [ticket, deliver] {
                if (!ticket.expired()) {
                    deliver();
                }
            });
        });
    }

    void cancel() { ticket_.reset(); }

private:
    QThreadPool* pool_;
    std::shared_ptr<bool> ticket_;
};

}  // namespace wavtune
