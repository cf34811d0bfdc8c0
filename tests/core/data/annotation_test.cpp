#include "core/data/annotation/annotation.h"

#include "tests/core/data/annotation_writers.h"
#include "tests/core/data/corpus_reading.h"

namespace wavtune::test {

class AnnotationTest : public QObject {
    Q_OBJECT

    static std::string elanWith(const std::string& header, const std::string& tiers) {
        return "<ANNOTATION_DOCUMENT><HEADER>" + header + R"(</HEADER><TIME_ORDER>
            <TIME_SLOT TIME_SLOT_ID="t0" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="open"/>
            <TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="1500"/>
            </TIME_ORDER>)" +
               tiers + "</ANNOTATION_DOCUMENT>";
    }

    static std::string timed(const char* id, const char* from, const char* to, const char* text) {
        return fmt::format(
            R"(<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{}" TIME_SLOT_REF1="{}" TIME_SLOT_REF2="{}">
            <ANNOTATION_VALUE>{}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>)",
            id, from, to, text);
    }

    static std::string referring(const char* id, const char* parent, const char* text) {
        return fmt::format(R"(<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{}" ANNOTATION_REF="{}">
            <ANNOTATION_VALUE>{}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>)",
                           id, parent, text);
    }

    static std::string tierOf(const char* name, const char* attributes, const std::string& annotations) {
        return fmt::format(R"(<TIER TIER_ID="{}" {}>{}</TIER>)", name, attributes, annotations);
    }

private slots:
    void elanGivesEachSpeakersTranscript() {
        const Scratch scratch;
        writeTones(scratch.path(), {"media/field day.flac"}, 2);
        scratch.write(
            "session.eaf",
            elanWith(
                R"(<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/Users/field%20day.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="250"/>)",
                tierOf("ref@A", R"(PARTICIPANT="Ama")", timed("a", "t0", "t1", "001")) +
                    tierOf("ft@A", R"(PARENT_REF="tx@A")", referring("c", "b", "a much longer translation")) +
                    tierOf("tx@A", R"(PARTICIPANT="Ama" PARENT_REF="ref@A")",
                           referring("b", "a", "me &amp; wo")) +
                    tierOf("mb@A", R"(PARENT_REF="tx@A")",
                           referring("d", "b", "me") + referring("e", "b", "wo")) +
                    tierOf("cuts", R"(PARENT_REF="ref@A")",
                           timed("f", "t0", "open", "m") + timed("g", "open", "t1", "w")) +
                    tierOf("Kofi", "", timed("h", "t1", "t2", "aane"))));
        const Dataset chosen = readCorpus({scratch.path()});
        QCOMPARE(eachOf(chosen), "me & wo|aane");
        QCOMPARE(eachOf(chosen, &Clip::speaker), "Ama|Kofi");
        QCOMPARE(timesOf(chosen), "0.25+1.00|1.25+0.50");
        QCOMPARE(chosen.tiers.size(), 6U);

        const Dataset named = readCorpus({.path = scratch / "session.eaf", .tier = "MB@*, cuts"});
        QCOMPARE(eachOf(named), "me wo|m w");
        QCOMPARE(timesOf(named), "0.25+1.00|0.25+1.00");
        VERIFY_CONTAINS(readCorpus({.path = scratch.path(), .tier = "tx"}).problems.at(0).reason,
                        "one of: ref@A, ft@A");
    }

    void referencesInACircleAreRefused() {
        const std::string circle =
            elanWith("", tierOf("x", "", referring("a", "b", "") + referring("b", "a", "")));
        VERIFY_CONTAINS(inputErrorOf([&] { parseElan(circle, "x.eaf"); }), "within 64 steps");
    }

    void singleWordsAreJoinedUpToAPause() {
        const Scratch scratch;
        writeTones(scratch.path(), {"talk.wav"}, 3);
        const Tier words{
            "ama - words",
            "",
            {{0, 0.4, "good"}, {0.4, 1, "morning"}, {1, 2, "sil"}, {2, 2.5, "to"}, {2.5, 3, "you"}}};
        const Tier phones{"ama - phones", "", {{0, 0.2, "g"}, {0.2, 1, "u"}, {1, 2, ""}, {2, 3, "t"}}};
        scratch.write("talk.TextGrid", asTextGrid({phones, words}, true));
        const Dataset phrases = readCorpus({scratch.path()});
        QCOMPARE(eachOf(phrases), "good morning|to you");
        QCOMPARE(timesOf(phrases), "0.00+1.00|2.00+1.00");
        QCOMPARE(eachOf(phrases, &Clip::speaker), "ama|ama");

        scratch.write("talk.lab", "what the aligner was given");
        QCOMPARE(textsOf(scratch.path()), "what the aligner was given");
        QCOMPARE(eachOf(readCorpus({.path = scratch.path(), .tier = "*phones"})), "g u|t");
    }

    void aTextGridMayBeUtf16AndHavePoints() {
        const Scratch scratch;
        writeTones(scratch.path(), {"a.flac"}, 1);
        const std::u16string grid =
            u"\uFEFFFile type = \"ooTextFile\"\r\nObject class = \"TextGrid\"\r\n0 1 <exists> 2 ! 3 tiers\r\n"
            u"\"TextTier\" \"tones\" 0 1 1 0.5 \"H\"\r\n\"IntervalTier\" \"said\" 0 1 2 0 0,5 \"ɛyɛ "
            u"\"\"x\"\"\r\ny\" 0.9 0.5 \"z z\"";
        scratch.write("a.TextGrid", {reinterpret_cast<const char*>(grid.data()), 2 * grid.size()});
        const Dataset dataset = readCorpus({scratch.path()});
        QCOMPARE(eachOf(dataset), "ɛyɛ \"x\" y");
        QCOMPARE(dataset.problems.at(0).row, 6);
    }

    void subtitlesLoseTheirMarkupAndMayNameALanguage() {
        const Scratch scratch;
        writeTones(scratch.path(), {"train/talk.wav", "test/song.wav"}, 3);
        scratch.write(
            "train/talk.en.vtt",
            "WEBVTT - a talk\n\nSTYLE\n::cue { color: red }\n\nintro\n00:00.000 --> 00:01.000 align:left\n"
            "<v.loud Ama>Tom &amp; <i>I</i>\nwent\n\nNOTE not said\n\n00:00:01.000 --> "
            "00:00:02.000\n[music]\n");
        scratch.write("train/talk.tw.vtt", "WEBVTT\n\n00:00.000 --> 00:01.000\nyɛ kɔɔ\n");
        scratch.write("test/song.srt",
                      "1\r\n00:00:00,500 --> 00:00:02,000\r\n{\\an8}la la\r\n2\r\n00:00:02,000 --> "
                      "00:00:03,000\r\nin\r\n1999\r\n");
        scratch.write("test/song.vtt", "WEBVTT\n\n00:00.000 --> 00:00.400\nan export\n");
        scratch.write("test/lost.srt", "1\n00:00:00,500 --> 00:00:02,000\nunheard\n");
        const Dataset talk = readCorpus({scratch.path(), "train"});
        QCOMPARE(eachOf(talk), "Tom & I went");
        QCOMPARE(eachOf(talk, &Clip::speaker), "Ama");
        QCOMPARE(eachOf(readCorpus({.path = scratch / "train", .tier = "tw"})), "yɛ kɔɔ");
        const Dataset song = readCorpus({scratch.path(), "test"});
        QCOMPARE(eachOf(song), "la la|in 1999");
        VERIFY_CONTAINS(song.problems.at(0).reason, "named like lost.wav");
        VERIFY_CONTAINS(inputErrorOf([] { parseSubtitles("1\n00:01:xx --> 00:02:00\nhi\n", "a.srt"); }),
                        "a.srt line 2");
    }

    void scrollingCaptionsSayEachLineOnce() {
        const auto cues =
            parseSubtitles(
                "WEBVTT\n\n00:00.000 --> 00:01.000\n \nso<00:00.500><c> then</c>\n\n"
                "00:01.000 --> 00:01.010\nso then\n\n00:01.010 --> 00:02.000\nso then\nwe left\n",
                "a.vtt")
                .at(0)
                .intervals;
        QCOMPARE(cues.at(0).text + '|' + cues.at(1).text + '|' + cues.at(2).text, "so then||we left");
    }
};

WAVTUNE_TEST_SUITE(AnnotationTest)

}  // namespace wavtune::test

#include "annotation_test.moc"
