#include <QStringEncoder>

#include "core/base/random.h"
#include "core/base/text_file.h"
#include "core/data/clips/dataset.h"
#include "core/data/sources/read_dataset.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ManifestTest : public QObject {
    Q_OBJECT

    Dataset read(std::string_view content, DataSource source = {}) {
        log_ = {};
        source.path = scratch_.write("lists/manifest.txt", content);
        return readDataset(source, log_);
    }

    /// "a=text;" for each clip, then "!row;" for each problem.
    std::string summary(std::string_view content, const DataSource& source = {}) {
        const Dataset dataset = read(content, source);
        std::string text;
        for (const Clip& clip : dataset.clips) {
            text += fmt::format("{}={};", fs::path(clip.audio).stem().string(), clip.text);
        }
        for (const Problem& problem : dataset.problems) {
            text += fmt::format("!{};", problem.row);
        }
        return text;
    }

    std::string refusal(std::string_view content, const DataSource& source = {}) {
        return inputErrorOf([&] { read(content, source); });
    }

    Scratch scratch_;
    RecordingReporter log_;

private slots:
    void initTestCase() {
        for (const char* name : {"lists/a.wav", "lists/b.wav", "lists/c.wav", "audio/far.wav"}) {
            writeAudio(scratch_ / name, tone(440, 2));
        }
        scratch_.write("b", "further off than b.wav, so a row that says only b does not mean this");
    }

    void howeverItWasSavedItReadsTheSame_data() {
        QTest::addColumn<QByteArray>("content");
        const auto add = [](const char* name, const QByteArray& content) { QTest::newRow(name) << content; };
        const QString clean = "path,text\na.wav,\"café, “oui”\"\nb.wav,two\n";
        const auto encoded = [&](QStringEncoder::Encoding encoding, QStringEncoder::Flag flag) {
            return QByteArray(QStringEncoder(encoding, flag)(clean));
        };
        add("clean", clean.toUtf8());
        add("UTF-8 mark", encoded(QStringEncoder::Utf8, QStringEncoder::Flag::WriteBom));
        add("UTF-16LE", encoded(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom));
        add("UTF-16BE", encoded(QStringEncoder::Utf16BE, QStringEncoder::Flag::WriteBom));
        add("UTF-32", encoded(QStringEncoder::Utf32LE, QStringEncoder::Flag::WriteBom));
        add("CRLF", clean.toUtf8().replace("\n", "\r\n"));
        add("CR", clean.toUtf8().replace("\n", "\r"));
        add("semicolons", "sep=;\npath;text\na.wav;café, “oui”\nb.wav;two");
        add("tabs", "Sentence\tAudio File\ncafé, “oui”\ta.wav\ntwo\tb.wav\n");
        add("bars", "wav_filename|TRANSCRIPT\na.wav|café, “oui”\nb.wav|two\n");
        add("titles and blanks", "My corpus,,\n\npath,text,\n,,\na.wav,\"café, “oui”\",\n \nb.wav,two\n,,\n");
        add("padding", "\"path\" , \"text\"\n a.wav , \"café, “oui”\" \n b.wav , two ,\n");
        add("joined files", "path;text\na.wav;café, “oui”\n\uFEFFpath;text\nb.wav;two\n");
        add("paths", "path;text\n.\\a.wav;café, “oui”\nlists\\b;two\n");
        add("JSON lines",
            "\uFEFF{\"audio_filepath\": \"a.wav\", \"text\": \"café, “oui”\"}\r\n\r\n"
            "{\"audio\": {\"path\": \"b.wav\"}, \"Sentence\": \"two\"}");
        add("pasted JSON lines",
            "```\n# March\n{\"path\": \"a.wav\", \"text\": \"café, “oui”\"},\n"
            "{\"path\": \"b.wav\", \"text\": \"two\"},\n```\n");
        add("JSON array",
            "[\n{\"path\": \"a.wav\",\n\"text\": \"café, “oui”\"}, {\"path\": \"b.wav\", \"text\": "
            "\"two\"}]");
    }

    void howeverItWasSavedItReadsTheSame() {
        QFETCH(QByteArray, content);
        QCOMPARE(summary(content.toStdString()), "a=café, “oui”;b=two;");
    }

    void aStrayQuoteSwallowsNoRow() {
        QCOMPARE(summary("path,text\na.wav,one\nb.wav,\"hello\nc.wav,three\n"), "a=one;b=\"hello;c=three;");
        QCOMPARE(summary("path,text\na.wav,\"one\nb.wav,two\nc.wav,three\"\n"), "a=\"one;b=two;c=three\";");
        QCOMPARE(summary("path,text\ngone,\"one\nlost,two\"\n"), "!2;!3;");
        QCOMPARE(summary("path,text\na.wav,\"one\nb,two\"\n"), "a=\"one;b=two\";");
        QCOMPARE(summary("path,text\na.wav,\"one, two\nb.wav,\"three\"\n"), "b=three;!2;");
        QCOMPARE(summary("path\ttext\na.wav\t\"Hi,\" she said\n"), "a=\"Hi,\" she said;");
    }

    void aQuotedCellMaySpanLines() {
        QCOMPARE(summary("text,path\n\"one, \"\"1\"\"\n\ntwo, 2\",a.wav\nthree,gone.wav\n"),
                 "a=one, \"1\"\n\ntwo, 2;!5;");
    }

    void quotedCellsSurviveARoundTrip() {
        const QByteArrayList pieces = {"x", "é", " ", ",", ";", "\t", "\"", "\n", "'", "\\"};
        Random random(RandomKey(5));
        for (const char separator : {',', ';', '\t'}) {
            std::string content = fmt::format("path{}text\n", separator);
            std::string expected;
            for (int row = 0; row < 200; ++row) {
                QByteArray text;
                for (int64_t left = random.below(8); left > 0; --left) {
                    text += pieces[random.below(pieces.size())];
                }
                expected += fmt::format("a={};", text.trimmed().toStdString());
                content +=
                    fmt::format("a.wav{}\"{}\"\n", separator, text.replace("\"", "\"\"").toStdString());
            }
            QCOMPARE(summary(content), expected);
        }
    }

    void everyRowOfAnUnquotedTableIsAClipOrAProblem() {
        const std::string_view pieces = "x ,\"\"\"\xE9";
        Random random(RandomKey(6));
        std::string content = "path,text\n";
        for (int row = 0; row < 1000; ++row) {
            content += "a.wav,";
            for (int64_t left = random.below(5); left > 0; --left) {
                content += pieces[random.below(std::ssize(pieces))];
            }
            content += '\n';
        }
        const Dataset dataset = read(content, {.encoding = "latin1"});
        QCOMPARE(dataset.clips.size() + dataset.problems.size(), 1000U);
    }

    void pathsResolveFromTheManifestOrAFolderAbove() {
        const std::string far = fs::canonical(scratch_ / "audio/far.wav");
        const Dataset dataset = read("path,text\naudio/far.wav,x\n..\\audio\\far.wav,x\n" + far + ",x\n");
        QCOMPARE(dataset.clips.size(), 3U);
        for (const Clip& clip : dataset.clips) {
            QCOMPARE(clip.audio, far);
        }
    }

    void anOffsetMakesASegment() {
        for (const char* content :
             {R"({"audio_filepath": "a.wav", "offset": 0.5, "duration": 1.25, "text": 7})",
              "path;offset;duration;text\na.wav;0,5;1,25;7", "path,start,end,text\na.wav,.5,1.75,7"}) {
            const Clip clip = read(content).clips.at(0);
            QCOMPARE(std::tuple(clip.offset, clip.duration, clip.text), std::tuple(0.5, 1.25, "7"));
            QCOMPARE(std::ssize(decodeClip(clip)), 20000);
        }
        QCOMPARE(read("path,offset,duration,text\na.wav,,0.5,x").clips.at(0).duration, 0.5);
        QCOMPARE(summary("path,start,end,text\na.wav,,0.5,x"), "!2;");
        const Clip whole = read(R"({"audio_filepath": "a.wav", "duration": 1.9, "text": ""})").clips.at(0);
        QCOMPARE(std::pair(whole.isSegment, whole.duration), std::pair(false, 2.0));
        QCOMPARE(
            summary("path,start,end,text\na.wav,1,9,x\na.wav,1,1,x\na.wav,-1,1,x\na.wav,soon,1,x\nb.wav,,,x"),
            "b=x;!2;!3;!4;!5;");
    }

    void badRowsBecomeProblemsWithTheirLine() {
        QCOMPARE(summary("path,text\n\ngone.wav,x\n,x\na.wav\na.wav,x,y\nb.wav,\n"), "b=;!3;!4;!5;!6;");
        const std::string good = R"({"path": "a.wav", "text": "x"})";
        QCOMPARE(summary(good + "\n{\"path\": \n[1]\n{\"path\": \"b.wav\"}\n" + std::string(999, '[') + '\n' +
                         good),
                 "a=x;a=x;!2;!3;!4;!5;");
    }

    void columnsCanBeNamed() {
        const char* content = "take,text,gloss\na.wav,x,y\n";
        VERIFY_CONTAINS(refusal(content), "among: take, text, gloss; name it with --audio_column_name");
        QCOMPARE(summary(content, {.audioColumn = "Take", .textColumn = "gloss"}), "a=y;");
        VERIFY_CONTAINS(refusal(content, {.audioColumn = "take", .textColumn = "ipa"}),
                        "no text column 'ipa'");
        VERIFY_CONTAINS(refusal(R"({"path": "a.wav", "gloss": "y"})"), "--text_column_name");
    }

    void whatIsNoManifestIsRefused() {
        VERIFY_CONTAINS(refusal(""), "manifest.txt is empty");
        VERIFY_CONTAINS(refusal("path,text\n"), "manifest.txt has no rows");
        VERIFY_CONTAINS(refusal("first,second\n"), "add a header");
        VERIFY_CONTAINS(refusal(readFile(scratch_ / "lists/a.wav", kMiB)), "not a text file");
        VERIFY_CONTAINS(refusal("path,text\n" + std::string(kMaxLineBytes + 1, '"')),
                        "line 2 is longer than the limit");
        VERIFY_CONTAINS(refusal("path,text\na.wav,x", {.split = "train"}), "no splits");
    }
};

WAVTUNE_TEST_SUITE(ManifestTest)

}  // namespace wavtune::test

#include "manifest_test.moc"
