#include "core/base/random.h"
#include "core/data/annotation/tier_choice.h"
#include "core/data/layouts/wav_scp.h"
#include "core/data/sources/splits.h"
#include "core/speech/audio/audio_address.h"
#include "tests/core/data/annotation_writers.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class CorpusParsersTest : public QObject {
    Q_OBJECT

    static constexpr int kRounds = 200;

    /// Of pieces that mean something in one of the formats.
    static std::string awkwardText(Random& random) {
        const std::vector<std::string> pieces = {"a", "ɛɔ", "\"", "\"\"", "7",     "1.5",  "=",
                                                 "!", "[",  "]",  "<b>",  "&amp;", "-->",  "|",
                                                 "'", "\\", "$x", "#",    ";",     "NOTE", "語"};
        std::string text;
        for (int64_t left = 1 + random.below(5); left > 0; --left) {
            text += pieces[random.below(std::ssize(pieces))] + (left > 1 && random.below(2) == 0 ? " " : "");
        }
        return text;
    }

    static std::vector<Tier> randomTiers(Random& random) {
        std::vector<Tier> tiers(1 + random.below(3));
        for (Tier& tier : tiers) {
            tier.name = awkwardText(random);
            for (int64_t left = 1 + random.below(5), end = 0; left > 0; --left) {
                const int64_t start = end + random.below(2'000'000);
                end = start + 1 + random.below(9000);
                tier.intervals.push_back({static_cast<double>(start) / 1000, static_cast<double>(end) / 1000,
                                          random.below(5) == 0 ? "" : awkwardText(random)});
            }
        }
        return tiers;
    }

    static QString spelled(const std::vector<Tier>& tiers) {
        std::string text;
        for (const Tier& tier : tiers) {
            text += tier.name + '\n';
            for (const Interval& interval : tier.intervals) {
                text += fmt::format("{:.3f} {:.3f} {}\n", interval.start, interval.end, interval.text);
            }
        }
        return QString::fromStdString(text);
    }

    static std::string damaged(std::string text, Random& random) {
        for (int64_t left = 1 + random.below(3); left > 0; --left) {
            text.replace(random.below(std::ssize(text) + 1), random.below(12),
                         random.below(2) == 0 ? "" : awkwardText(random));
        }
        return text;
    }

private slots:
    void annotationsReadAsTheyWereWritten() {
        for (int round = 0; round < kRounds; ++round) {
            Random random(RandomKey(1).with(round));
            std::vector<Tier> tiers = randomTiers(random);
            QCOMPARE(spelled(parseTextGrid(asTextGrid(tiers, round % 2 == 0), "")), spelled(tiers));
            QCOMPARE(spelled(parseElan(asElan(tiers), "").tiers), spelled(tiers));
            tiers = {{"subtitles", "", tiers.front().intervals}};
            QCOMPARE(spelled(parseSubtitles(asSubtitles(tiers.front(), round % 2 == 0), "")), spelled(tiers));
        }
    }

    void aTruncatedAnnotationNeverPassesForWhole() {
        Random random(RandomKey(2));
        const std::vector<Tier> tiers = randomTiers(random);
        const std::string grid = asTextGrid(tiers, true);
        const std::string elan = asElan(tiers);
        // A cut before the tiers are counted, or between the last text's doubled quotes, leaves a valid file.
        for (size_t length = grid.find("item"); length <= grid.rfind("text = ") + 8; ++length) {
            VERIFY_CONTAINS(inputErrorOf([&] { parseTextGrid(grid.substr(0, length), "cut"); }), "cut ");
        }
        for (size_t length = 0; length < elan.size() - 2; ++length) {
            VERIFY_CONTAINS(inputErrorOf([&] { parseElan(elan.substr(0, length), "cut"); }), "cut ");
        }
    }

    /// Any other exception fails the test.
    void damageIsReadOrRefused() {
        const std::vector<std::function<void(Random&)>> parsers = {
            [](Random& random) {
                chooseTiers(parseTextGrid(damaged(asTextGrid(randomTiers(random), true), random), ""), "");
            },
            [](Random& random) {
                chooseTiers(parseElan(damaged(asElan(randomTiers(random)), random), "").tiers, "");
            },
            [](Random& random) {
                chooseTiers(
                    parseSubtitles(damaged(asSubtitles(randomTiers(random).front(), true), random), ""), "");
            },
            [](Random& random) {
                audioOfScpEntry(damaged("flac -c -d 'a b.flac' | sox -t wav - -t wav - remix 1 |", random));
            },
            [](Random& random) {
                parseSplitExpression(damaged("train[:10%]+validation[-200:]+test", random));
            }};
        for (const auto& parse : parsers) {
            int refused = 0;
            for (int round = 0; round < kRounds; ++round) {
                Random random(RandomKey(3).with(round));
                refused += inputErrorOf([&] { parse(random); }).empty() ? 0 : 1;
            }
            QVERIFY(refused > 0 && refused < kRounds);
        }
    }

    void theUsualScpCommandsGiveTheirFile() {
        for (const auto& [entry, audio] :
             {std::pair("/a/my file.wav", "/a/my file.wav"),
              {"$KALDI_ROOT/tools/sph2pipe_v2.5/sph2pipe -f wav /a/b.wv1 |", "/a/b.wv1"},
              {"sph2pipe -f wav -p -c 1 b.sph | sox -t wav - -r 16000 -t wav - |", "b.sph#channel:1"},
              {"flac -c -d -s /a/b.flac|", "/a/b.flac"},
              {"sox \"a b.mp3\" -t wav -r 16k -b 16 -e signed -c 1 - 2>/dev/null |", "a b.mp3"},
              {"/usr/bin/sox -t wav a\\ b.wav -t wav - remix 2 rate -v 8000 |", "a b.wav#channel:2"},
              {"ffmpeg -v 8 -i a.m4a -f wav -ar 16000 -ac 1 -acodec pcm_s16le pipe:1 |", "a.m4a"},
              {"ffmpeg -i a.wav -map_channel 0.0.1 -f wav - |", "a.wav#channel:2"}}) {
            QCOMPARE(QString::fromStdString(audioOfScpEntry(entry)), audio);
        }
        for (const char* entry :
             {"sox a.wav -t wav - speed 1.1 |", "sox -m a.wav b.wav -t wav - |",
              "sox -v 0.5 a.wav -t wav - |", "sph2pipe -t 1:2 a.sph |", "ffmpeg -ss 3 -i a.wav -f wav - |",
              "flac -cd a.flac; true |", "flac -cd $DATA/a.flac |", "cat a.wav | wav-reverberate - - |",
              "cat a.wav b.wav |", "|"}) {
            VERIFY_CONTAINS(inputErrorOf([&] { audioOfScpEntry(entry); }), "never run");
        }
    }

    void anyQuotedNameSurvivesACommandAndAnAddress() {
        for (int round = 0; round < kRounds; ++round) {
            Random random(RandomKey(4).with(round));
            const std::string file =
                "/" + QString::fromStdString(awkwardText(random)).remove('>').toStdString() + ".sph";
            const std::string quoted = QString::fromStdString(file).replace('\'', "'\\''").toStdString();
            const AudioAddress address =
                splitAudioAddress(audioOfScpEntry("sph2pipe -c 2 '" + quoted + "' |"));
            QCOMPARE(address.file, file);
            QCOMPARE(address.channel.value_or(0), 2);
            QCOMPARE(fileBehind(file), fs::path(file));
        }
    }

    void slicesThatMeetTakeEachRowOnce() {
        Random random(RandomKey(5));
        for (int round = 0; round < kRounds; ++round) {
            const int64_t count = random.below(300);
            const std::string bound = fmt::format("{}{}", random.below(201) - 100, round % 2 == 0 ? "%" : "");
            const auto terms = parseSplitExpression(fmt::format("a[:{0}] + a[ {0} :]", bound));
            const auto [first, middle] = terms.at(0).rangeOf(count);
            QVERIFY(first == 0 && terms.at(1).rangeOf(count) == std::pair(middle, count));
        }
        for (const char* text :
             {"", "train+", "train[", "train[5]", "train[1:2%]", "train[:101%]", "train[:1.5%]", "[:5]"}) {
            VERIFY_CONTAINS(inputErrorOf([&] { parseSplitExpression(text); }), "is not a split");
        }
    }
};

WAVTUNE_TEST_SUITE(CorpusParsersTest)

}  // namespace wavtune::test

#include "corpus_parsers_test.moc"
