#include <sstream>

#include "tests/support/italian_prompts.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class DemoDataTest : public QObject {
    Q_OBJECT

    /// Each row's duration, by its recording.
    static std::map<fs::path, double> durationsIn(const fs::path& manifest) {
        std::istringstream lines(readFile(manifest, kMiB));
        std::map<fs::path, double> durations;
        for (std::string line; std::getline(lines, line);) {
            const Json row = Json::parse(line);
            durations[row["audio_filepath"].get<std::string>()] = row["duration"];
        }
        return durations;
    }

    /// Leaves only these shell scripts on the PATH, and an empty cache.
    static void standIn(const Scratch& scratch, ScopedEnvironment& environment,
                        const std::map<std::string, std::string>& scripts) {
        for (const auto& [name, script] : scripts) {
            fs::permissions(scratch.write("bin/" + name, "#!/bin/sh\n" + script), fs::perms::owner_all);
        }
        environment.set("PATH", scratch / "bin");
        environment.set("WAVTUNE_CACHE", scratch / "a cache");
    }

    Scratch root_;

private slots:
    void initTestCase() { writeItalianPrompts(root_.path()); }

    void transcriptsAreFilteredAndCleaned() {
        const std::map<std::string, std::string> expected = {{"busy", "l'utente e gia occupato"},
                                                             {"digits/7", "sette"},
                                                             {"quoted", "disse perche un po d'oro"}};
        QCOMPARE(parsePromptTranscripts("\xEF\xBB\xBF; Title: a comment\n"
                                        "\n"
                                        "busy: L'utente È già  occupato.\r\n"
                                        "tone: [toni ascendenti]\n"
                                        "aside: uno (piano)\n"
                                        "press: Premere 1\n"
                                        "pound: tasto #\n"
                                        "star: tasto *\n"
                                        "pause: ...\n"
                                        "no colon\n"
                                        "digits/7: sette\n"
                                        "quoted: Disse: “perché…” un po' d’oro"),
                 expected);
    }

    void theSplitIsDisjointShuffledAndAlwaysTheSame() {
        const Scratch first;
        const Scratch second;
        const DemoData data = writePromptManifests(root_.path(), first.path());
        auto all = durationsIn(data.trainManifest);
        QCOMPARE(all.size(), 10U);
        QVERIFY(all.begin()->first < durationsIn(data.evalManifest).rbegin()->first);
        all.merge(durationsIn(data.evalManifest));
        QCOMPARE(all.size(), 60U);
        QCOMPARE(all.at(root_ / kPromptRecordings / "longest.wav"), 6.0);
        VERIFY_CONTAINS(readFile(data.trainManifest, kMiB), R"("text":"si")");
        QCOMPARE(readFile(writePromptManifests(root_.path(), second.path()).evalManifest, kMiB),
                 readFile(data.evalManifest, kMiB));
    }

    void truncatedTranscriptsAreNamed() {
        const Scratch broken;
        broken.write(kPromptTranscripts, readFile(root_ / kPromptTranscripts, kMiB).substr(0, 100));
        VERIFY_CONTAINS(inputErrorOf([&] { writePromptManifests(broken.path(), broken.path()); }),
                        "core-sounds-it.txt.gz is damaged");
    }

    void thePackagesAreFetchedOnceAndFailuresSayWhy() {
        if (hasItalianPrompts("/")) {
            QSKIP("the system has the packages, so the demo fetches nothing");
        }
        const Scratch scratch;
        ScopedEnvironment environment;
        RecordingReporter reporter;
        const auto failure = [&] { return inputErrorOf([&] { prepareDemoData(reporter); }); };

        standIn(scratch, environment, {});
        VERIFY_CONTAINS(failure(), "apt-get does not start");
        standIn(scratch, environment,
                {{"apt-get", "echo Reading; echo 'E: Unable to locate' >&2; exit 100"}});
        VERIFY_CONTAINS(failure(), "apt-get says \"E: Unable to locate\"");

        const std::string unpack = fmt::format("/bin/cp -r '{}/usr' \"$3\"", root_.path().string());
        standIn(scratch, environment, {{"apt-get", ": > \"$2.deb\""}, {"dpkg-deb", unpack + "; exit 2"}});
        VERIFY_CONTAINS(failure(), "dpkg-deb says");
        standIn(scratch, environment, {{"dpkg-deb", unpack}});
        reporter = {};
        const DemoData data = prepareDemoData(reporter);
        VERIFY_CONTAINS(reporter.infos, "Fetching");
        QVERIFY(fs::exists(durationsIn(data.evalManifest).begin()->first));

        fs::remove_all(scratch / "bin");
        QCOMPARE(prepareDemoData(reporter).trainManifest, data.trainManifest);
    }
};

WAVTUNE_TEST_SUITE(DemoDataTest)

}  // namespace wavtune::test

#include "demo_data_test.moc"
