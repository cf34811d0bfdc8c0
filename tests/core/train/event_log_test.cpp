#include "core/train/run/event_log.h"

#include <cmath>
#include <fstream>

#include "core/base/random.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class EventLogTest : public QObject {
    Q_OBJECT

private slots:
    void eventsArriveWholeHoweverTheFileGrows() {
        const Scratch scratch;
        EventWriter writer(scratch / "whole");
        for (int64_t step = 1; step <= 500; ++step) {
            writer.write(StepEvent{.step = step, .loss = 1.0 / static_cast<double>(step)});
        }
        const std::string bytes = readFile(scratch / "whole", kMiB);
        EventReader reader(scratch / "growing");
        QVERIFY(reader.poll().empty());
        Random random(RandomKey(1));
        int64_t seen = 0;
        for (size_t written = 0; written < bytes.size();) {
            const std::string piece = bytes.substr(written, random.below(400));
            std::ofstream(scratch / "growing", std::ios::app) << piece;
            written += piece.size();
            for (const TimedEvent& timed : reader.poll()) {
                QCOMPARE(std::get<StepEvent>(timed.event).loss, 1.0 / static_cast<double>(++seen));
            }
        }
        QCOMPARE(seen, 500);
    }

    void everyKindOfFieldIsReadAsItWasWritten() {
        const Scratch scratch;
        const std::vector<Event> written = {
            StartEvent{3, 9, "\"é\"\n", {"a", "b"}}, StepEvent{.step = 4, .loss = NAN, .learningRate = 3e-5},
            UsageEvent{.own = int64_t{1} << 40},     UsageEvent{.load = 0.5},
            EvalEvent{.wer = 1.0 / 3, .best = true}, EndEvent{"stopped", 143}};
        EventWriter writer(scratch / "events");
        for (const Event& event : written) {
            writer.write(event);
        }
        const auto asLine = [](const Event& event) {
            return std::visit([](const auto& kind) { return toLine(kind); }, event);
        };
        const std::vector<TimedEvent> read = EventReader(scratch / "events").poll();
        QCOMPARE(read.size(), written.size());
        for (size_t i = 0; i < read.size(); ++i) {
            QCOMPARE(asLine(read[i].event), asLine(written[i]));
        }
    }

    void aLongLogComesInParts() {
        const Scratch scratch;
        EventWriter writer(scratch / "events");
        for (int64_t step = 1; step <= 2000; ++step) {
            writer.write(StepEvent{.step = step});
        }
        EventReader reader(scratch / "events");
        size_t seen = reader.poll(1).size();
        QVERIFY(seen > 0 && seen < 2000);
        while (reader.hasMore()) {
            seen += reader.poll(1).size();
        }
        QCOMPARE(seen, 2000U);
    }

    void unknownGarbledAndTornLinesAreSkipped() {
        const Scratch scratch;
        const fs::path file = scratch.write(
            "events.jsonl", "{\"event\":\"future\"}\n[]\n{\"event\":\"step\",\"step\":\"x\"}\n" +
                                std::string(3 * kMiB, '[') + "\n{\"event\":\"st");
        EventWriter(file).warning("after the crash");
        const std::vector<TimedEvent> events = EventReader(file).poll();
        QCOMPARE(events.size(), 1);
        QCOMPARE(std::get<WarningEvent>(events[0].event).message, "after the crash");
    }
};

WAVTUNE_TEST_SUITE(EventLogTest)

}  // namespace wavtune::test

#include "event_log_test.moc"
