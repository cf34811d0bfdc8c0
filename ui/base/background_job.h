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
        cancel();
        add(std::move(work), std::move(done), std::move(failed));
    }

    /// Like `start`, but earlier work still runs and delivers its result. Use it for writes.
    template <class Work, class Done, class Failed>
    void add(Work work, Done done, Failed failed) {
        ++*awaited_;
        pool_->start([work = std::move(work), done = std::move(done), failed = std::move(failed),
                      ticket = std::weak_ptr(awaited_), application = QCoreApplication::instance()] {
            if (ticket.expired()) {
                return;
            }
            std::function<void()> deliver;
            try {
                if constexpr (std::is_void_v<decltype(work())>) {
                    work();
                    deliver = done;
                } else {
                    const auto result = std::make_shared<decltype(work())>(work());
                    deliver = [done, result] { done(std::move(*result)); };
                }
            } catch (const std::exception& error) {
                deliver = [failed, cause = QString::fromUtf8(error.what())] { failed(cause); };
            }
            QMetaObject::invokeMethod(application, [ticket, deliver] {
                if (!ticket.expired()) {
                    --*ticket.lock();
                    deliver();
                }
            });
        });
    }

    void cancel() { awaited_ = std::make_shared<int>(0); }

    bool isRunning() const { return *awaited_ > 0; }

private:
    QThreadPool* pool_;
    std::shared_ptr<int> awaited_ = std::make_shared<int>(0);  ///< counts the results to come
};

/// Shares something that may be large. It is freed off the GUI thread, which a million rows would stall.
template <class Value>
std::shared_ptr<const Value> shareLarge(Value value) {
    return {new Value(std::move(value)), [](const Value* owned) {
                if (QThreadPool* pool = QThreadPool::globalInstance()) {
                    pool->start([owned] { delete owned; });
                } else {
                    delete owned;
                }
            }};
}

}  // namespace wavtune
