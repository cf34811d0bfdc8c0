#include "core/train/batching/feature_cache.h"

#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class FeatureCacheTest : public QObject {
    Q_OBJECT

    const std::vector<float> features_ = tone(440, 0.0625);  // 1,000 values

private slots:
    void theNameFollowsTheWeightsAndEverySample() {
        const Scratch scratch;
        const FeatureCache cache(scratch / "one", 1, kMiB, 1);
        std::vector<float> samples = tone(100, 1);
        const std::string name = cache.nameOf(samples);
        QCOMPARE(FeatureCache(scratch / "same", 1, kMiB, 1).nameOf(samples), name);
        QVERIFY(FeatureCache(scratch / "other", 2, kMiB, 1).nameOf(samples) != name);
        samples.back() += 1e-6F;
        QVERIFY(cache.nameOf(samples) != name);
    }

    void aDamagedFileIsAMiss() {
        const Scratch scratch;
        FeatureCache cache(scratch / "cache", 1, kMiB, 1);
        QVERIFY(cache.load("clip", 1000).empty());
        cache.store("clip", features_);
        QVERIFY(cache.load("clip", 1000) == features_);
        QVERIFY(cache.load("clip", 999).empty());
        const std::string whole = readFile(scratch / "cache/clip", kMiB);
        for (size_t place = 0; place < whole.size(); place += 97) {
            std::string changed = whole;
            changed[place] ^= 1;
            for (const std::string& damaged : {changed, whole.substr(0, place)}) {
                scratch.write("cache/clip", damaged);
                QVERIFY(cache.load("clip", 1000).empty());
            }
        }
    }

    void ranksShareWhatIsLeftOfTheBudget() {
        const Scratch scratch;
        scratch.write("cache/left by a killed run", std::string(10'000, 'x'));
        {
            FeatureCache cache(scratch / "cache", 1, 30'000, 2);
            for (const char* name : {"a", "b", "c"}) {
                cache.store(name, features_);
            }
            QVERIFY(cache.isFull() && !cache.load("b", 1000).empty() && !fs::exists(scratch / "cache/c"));
        }
        QVERIFY(!fs::exists(scratch / "cache"));
    }

    void aFolderThatCannotBeMadeOnlyTurnsItOff() {
        const Scratch scratch;
        QVERIFY(FeatureCache(scratch.write("file", "") / "cache", 1, kMiB, 1).isFull());
    }
};

WAVTUNE_TEST_SUITE(FeatureCacheTest)

}  // namespace wavtune::test

#include "feature_cache_test.moc"
