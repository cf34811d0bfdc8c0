#include "core/data/clips/holdout.h"

#include <set>

#include "core/base/random.h"
#include "core/launch/prepare/prepare.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"

namespace wavtune::test {

class HoldoutTest : public QObject {
    Q_OBJECT

    /// Clips of one second; `counts` has each speaker's number of them.
    static std::vector<Clip> spokenBy(const std::vector<int>& counts, const std::string& folder = "/a") {
        std::vector<Clip> clips;
        for (size_t speaker = 0; speaker < counts.size(); ++speaker) {
            for (int take = 0; take < counts[speaker]; ++take) {
                clips.push_back({.audio = fmt::format("{}/{}-{}.wav", folder, speaker, take),
                                 .duration = 1,
                                 .text = "word",
                                 .speaker = std::to_string(speaker)});
            }
        }
        return clips;
    }

    static std::set<std::string> namesOf(const std::vector<Clip>& clips) {
        std::set<std::string> names;
        for (const Clip& clip : clips) {
            names.insert(fs::path(clip.audio).filename());
        }
        return names;
    }

private slots:
    void wholeSpeakersGoWhereThatComesNearTheShare() {
        const std::vector<std::tuple<std::vector<int>, int64_t, size_t>> cases = {
            {std::vector(20, 5), 2, 10},  // speakers' clips, speakers held out, clips held out
            {{25, 25, 25, 25}, 1, 25},
            {{90, 10}, 1, 10},
            {{50, 50}, 0, 10},
            {{99, 1}, 0, 10},
            {{100}, 0, 10},
            {{2}, 0, 1},
            {{1}, 0, 0}};
        for (const auto& [counts, speakers, held] : cases) {
            std::vector<Clip> clips = spokenBy(counts);
            const Holdout holdout = holdOut(clips, 0.1);
            QCOMPARE(holdout.speakers, speakers);
            QCOMPARE(holdout.clips.size(), held);
        }
    }

    void anyCorpusIsPartedTheSameWhereverItLiesAndHoweverItIsOrdered() {
        Random random(RandomKey(7));
        for (int trial = 0; trial < 60; ++trial) {
            std::vector<int> counts(1 + random.below(9));
            std::ranges::generate(counts, [&] { return 2 + random.below(30); });
            const double share = 0.02 + 0.48 * random.uniform();
            std::vector<Clip> train = spokenBy(counts);
            const size_t total = train.size();
            const Holdout holdout = holdOut(train, share);
            QVERIFY(!train.empty() && !holdout.clips.empty());
            QCOMPARE(train.size() + holdout.clips.size(), total);
            for (const Clip& clip : holdout.clips) {
                QVERIFY(holdout.speakers == 0 ||
                        std::ranges::count(train, clip.speaker, &Clip::speaker) == 0);
            }
            std::vector<Clip> moved = spokenBy(counts, "/elsewhere");
            random.shuffle(moved);
            QCOMPARE(namesOf(holdOut(moved, share).clips), namesOf(holdout.clips));
        }
    }

    void everyJobOfAConfigIsScoredOnTheSameClips() {
        const Scratch scratch;
        writeTinyModel(scratch / "model", tinyConfig(ModelStyle::GroupNorm));
        Options options;
        options.set("model_name_or_path", scratch / "model");
        options.set("train_file", writeTinyCorpus(scratch / "corpus", 20));
        options.set("output_dir", scratch / "run");
        options.set("devices", "cpu");
        RecordingReporter reporter;
        QVERIFY(prepareJob(options, reporter).eval.empty());

        options.set("eval_holdout", 0.2);
        const Job job = prepareJob(options, reporter);
        QVERIFY(job.eval.size() >= 3 && job.eval.size() <= 6);
        std::set<std::string> all = namesOf(job.train);
        all.merge(namesOf(job.eval));
        QCOMPARE(all.size(), 20U);
        QCOMPARE(job.train.size() + job.eval.size(), 20U);
        VERIFY_CONTAINS(reporter.infos, "Holding out single clips");

        for (const auto& [name, value] : {std::pair("seed", 1), {"max_train_samples", 5}, {"do_train", 0}}) {
            options.set(name, value);
            QCOMPARE(namesOf(prepareJob(options, reporter).eval), namesOf(job.eval));
        }
        options.set("eval_file", options.value("train_file"));
        QCOMPARE(prepareJob(options, reporter).eval.size(), 20U);
    }
};

WAVTUNE_TEST_SUITE(HoldoutTest)

}  // namespace wavtune::test

#include "holdout_test.moc"
