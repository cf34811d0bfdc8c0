#include "core/base/error.h"
#include "core/base/parallel.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ForEachIndexTest : public QObject {
    Q_OBJECT

private slots:
    void theFirstFailureIsReportedAfterAllBeforeItHaveRun() {
        constexpr size_t kFirstBad = 49'999;
        std::vector<int> calls(100'000);
        const auto work = [&calls](size_t index) {
            if (index >= kFirstBad) {
                throw InputError("{}", index);
            }
            ++calls[index];
        };
        QCOMPARE(inputErrorOf([&] { forEachIndex(calls.size(), work); }), std::to_string(kFirstBad));
        QCOMPARE(std::ranges::count(calls, 1), ptrdiff_t{kFirstBad});
    }
};

WAVTUNE_TEST_SUITE(ForEachIndexTest)

}  // namespace wavtune::test

#include "for_each_index_test.moc"
