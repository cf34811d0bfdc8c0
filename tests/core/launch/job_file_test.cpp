#include <fcntl.h>

#include "core/launch/job/job.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class JobFileTest : public QObject {
    Q_OBJECT

private slots:
    void aJobOfManyBlocksReachesTheWorkerWhole() {
        Job job{.weightsFolder = "/not UTF-8 \xFF"};
        job.options.set("max_steps", 7);
        Random random(RandomKey(1));
        for (int64_t row = 0; row < 3000; ++row) {
            (row % 10 == 0 ? job.eval : job.train)
                .push_back({.audio = fmt::format("/corpus/\xFE{}.wav", random.below(1000)),
                            .offset = random.uniform(),
                            .duration = random.uniform(),
                            .isSegment = row % 3 == 0,
                            .text = std::string(row == 5 ? 2 * kMiB : random.below(999), "ab"[row % 2]),
                            .speaker = std::string(random.below(3), 's'),
                            .file = "/corpus/train.csv",
                            .row = row,
                            .label = std::to_string(row % 7),
                            .columns = std::vector<ColumnValue>(row % 2, {"age", "30"})});
        }
        const Scratch scratch;
        const FileDescriptor file = openFile(scratch / "job", O_RDWR | O_CREAT);
        writeJob(job, file);
        const Job read = readJob(file);
        QVERIFY(Json(read) == Json(job));
        QVERIFY(Json(read.train) == Json(job.train));
        QVERIFY(Json(read.eval) == Json(job.eval));

        fs::resize_file(scratch / "job", fs::file_size(scratch / "job") - 1);
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, readJob(file));
    }
};

WAVTUNE_TEST_SUITE(JobFileTest)

}  // namespace wavtune::test

#include "job_file_test.moc"
