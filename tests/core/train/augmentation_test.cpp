#include "core/train/batching/augmentation.h"

#include <numeric>
#include <set>

#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class AugmentationTest : public QObject {
    Q_OBJECT

    static std::vector<float> sine(double hertz, size_t count) {
        std::vector<float> samples(count);
        for (size_t i = 0; i < count; ++i) {
            samples[i] =
                static_cast<float>(0.5 * std::sin(2 * M_PI * hertz * static_cast<double>(i) / kSampleRate));
        }
        return samples;
    }

    static double energy(const std::vector<float>& samples) {
        return std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0);
    }

private slots:
    void speedChangesLengthAndPitchButLeavesRoomForTheLabels() {
        Options options;
        options.set("speed_perturbation", 0.2);
        const Augmentation augmentation(RunSettings(options).augmentation);
        std::set<size_t> lengths;
        for (int seed = 0; seed < 12; ++seed) {
            std::vector<float> samples = sine(500, 4800);
            augmentation.vary(samples, 0, RandomKey(seed));
            lengths.insert(samples.size());
            const std::vector<float> expected =
                sine(500 * 4800 / static_cast<double>(samples.size()), samples.size());
            for (size_t i = 500; i < samples.size() - 500; ++i) {
                QVERIFY(std::abs(samples[i] - expected[i]) < 1e-3);
            }
            samples = sine(500, 4800);
            augmentation.vary(samples, 4001, RandomKey(seed));
            QVERIFY(samples.size() >= 4800);
        }
        QCOMPARE(lengths, (std::set<size_t>{4000, 4800, 6000}));
        QCOMPARE(augmentation.mostSeconds({4}), std::vector<double>{5});
    }

    void noiseIsAddedAtTheRatioAskedFor() {
        const Scratch scratch;
        writeAudio(scratch / "hum.wav", sine(50, 1600));
        for (const Json& place : {Json(), Json(scratch.path())}) {
            Options options;
            options.set("noise_prob", 1);
            options.set("noise_min_snr", 10);
            options.set("noise_max_snr", 10);
            options.set("noise_file", place);
            const std::vector<float> clean = sine(500, 8000);
            std::vector<float> added = clean;
            Augmentation(RunSettings(options).augmentation, listNoises(RunSettings(options).augmentation))
                .vary(added, 0, RandomKey(1));
            std::ranges::transform(added, clean, added.begin(), std::minus());
            QVERIFY(std::abs(energy(clean) / energy(added) - 10) < 1e-3);
            // A recording that is too short repeats.
            QCOMPARE(std::abs(added[80] - added[1680]) < 1e-6, !place.is_null());
        }
    }

    void cropsStartAnywhereWithinTheClip() {
        const Scratch scratch;
        std::vector<float> ramp(16'000);
        std::ranges::generate(ramp, [i = 0.0F]() mutable { return i++ / 16'000; });
        writeAudio(scratch / "ramp.wav", ramp);
        Options options;
        options.set("task", "classification");
        options.set("max_length_seconds", 0.25);
        const Clip middle{.audio = scratch / "ramp.wav", .offset = 0.2, .duration = 0.5, .isSegment = true};
        std::set<float> starts;
        for (int seed = 0; seed < 50; ++seed) {
            const std::vector<float> crop =
                Augmentation(RunSettings(options).augmentation).decodeCrop(middle, RandomKey(seed));
            QCOMPARE(crop.size(), 4000);
            starts.insert(crop.front());
        }
        QVERIFY(*starts.begin() > 0.199 && *starts.begin() < 0.23);
        QVERIFY(*starts.rbegin() > 0.42 && *starts.rbegin() < 0.451);
    }
};

WAVTUNE_TEST_SUITE(AugmentationTest)

}  // namespace wavtune::test

#include "augmentation_test.moc"
