#include <QStringEncoder>

#include "core/base/random.h"
#include "core/base/text_file.h"
#include "core/data/clips/dataset.h"
#include "core/data/sources/read_dataset.h"
#include "core/launch/options/config_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class SavedFilesTest : public QObject {
    Q_OBJECT

    Dataset readAt(const fs::path& path, DataSource source = {}) {
        log_ = {};
        source.path = path;
        return readDataset(source, log_);
    }

    Dataset read(std::string_view content, const DataSource& source = {}) {
        return readAt(scratch_.write("corpus/list.txt", content), source);
    }

    /// "a.wav=text;" for each clip, with its path from the corpus; then "!row;" for each problem.
    std::string summary(const Dataset& dataset) const {
        std::string text;
        for (const Clip& clip : dataset.clips) {
            const fs::path path = fs::path(clip.audio).lexically_relative(fs::canonical(scratch_ / "corpus"));
            text += fmt::format("{}={};", path.string(), clip.text);
        }
        for (const Problem& problem : dataset.problems) {
            text += fmt::format("!{};", problem.row);
        }
        return text;
    }

    std::string refusal(std::string_view content, const DataSource& source = {}) {
        return inputErrorOf([&] { read(content, source); });
    }

    static Json randomJson(Random& random, int depth) {
        const std::vector<Json> leaves = {1,        -2.5e-7, true,       nullptr, "a // b", "# \"/*\" \\",
                                          "it's,]", "“é”\n", "C:\\data", "True"};
        const int64_t kind = depth == 0 ? 0 : random.below(3);
        Json value = kind == 0   ? leaves[random.below(std::ssize(leaves))]
                     : kind == 1 ? Json::array()
                                 : Json::object();
        for (int64_t left = kind == 0 ? 0 : random.below(4); left > 0; --left) {
            (kind == 1 ? value.emplace_back() : value[fmt::format("k{}", left)]) =
                randomJson(random, depth - 1);
        }
        return value;
    }

    Scratch scratch_;
    RecordingReporter log_;

private slots:
    void initTestCase() {
        for (const char* name :
             {"a.wav", "b.wav", "wavs/ama/1.wav", "wavs/kofi/1.wav", "wavs/1.wav", "Take é.WAV"}) {
            writeAudio(scratch_ / "corpus/tone.wav", tone(440, 2));
            fs::create_directories((scratch_ / "corpus" / name).parent_path());
            fs::rename(scratch_ / "corpus/tone.wav", scratch_ / "corpus" / name);
        }
    }

    void everyFormGivesTheSameClips_data() {
        QTest::addColumn<QString>("content");
        QTest::newRow("no header") << "a.wav,\"say \"\"hi\"\", ama\"\nb.wav,two\n";
        QTest::newRow("no header, text first") << "My list\n\nsay \"hi\", ama;3,5;a.wav\ntwo;2;b.wav\n";
        QTest::newRow("no header, speakers") << "a\tama\tsay \"hi\", ama\nb\tkofi\ttwo\n";
        QTest::newRow("spaces") << "a.wav say \"hi\", ama\nb.wav two\n";
        QTest::newRow("single quotes") << "'path','text'\n'a.wav','say \"hi\", ama'\n'b.wav','two'\n";
        QTest::newRow("Markdown")
            << "| **File** | Text |\n|---|:--|\n| a.wav | say \"hi\", ama |\n| b.wav | two |\n";
        const QString first = "\"path\": \"a.wav\", \"text\": \"say \\\"hi\\\", ama\"";
        const QString second = R"("path": "b.wav", "text": ["two"])";
        QTest::newRow("indented") << QString("{\n  %1\n}\n{\n  %2\n}\n").arg(first, second);
        QTest::newRow("pandas") << QString("{%1, \"age\": NaN}\n{%2, \"age\": -Infinity}").arg(first, second);
        QTest::newRow("wrapped") << QString(R"({"data": [{%1}, {%2}]})").arg(first, second);
        QTest::newRow("commented") << QString("/* all */ [\n{%1}, // one\n{%2},\n]").arg(first, second);
    }

    void everyFormGivesTheSameClips() {
        QFETCH(QString, content);
        QCOMPARE(summary(read(content.toStdString())), "a.wav=say \"hi\", ama;b.wav=two;");
    }

    void otherQuotingIsRefusedWithItsLine() {
        VERIFY_CONTAINS(refusal("path,text\na.wav,\"say \\\"hi\\\"\"\n"), "line 2 has \\\" in a cell");
        VERIFY_CONTAINS(refusal("{'path': 'a.wav', 'text': 'x'}\n"), "at row 1, the row is not valid JSON");
        QCOMPARE(summary(read("path,text\na.wav,'hi, ama'\nb.wav,two\n")), "b.wav=two;!2;");
    }

    void aTableWithNoHeaderIsNeverGuessedAt() {
        VERIFY_CONTAINS(refusal("a.wav,ama,one\nb.wav,kofi,two\n"),
                        "among: 1, 2, 3; name it with --text_column_name");
        QCOMPARE(summary(read("a.wav,ama,one\n", {.textColumn = "3"})), "a.wav=one;");
        VERIFY_CONTAINS(refusal("a.wav,0.5,1.5,one\n"), "may be times");
    }

    void timesMayHaveUnits() {
        for (const char* content : {"path;Start (s);End (s);text\na.wav;0,5;1,75 s;x",
                                    "path,start_ms,end_ms,text\na.wav,500,\"1,750\",x",
                                    "path,start,duration,text\na.wav,00:00:00.5,1250ms,x"}) {
            const Clip clip = read(content).clips.at(0);
            QCOMPARE(std::pair(clip.offset, clip.duration), std::pair(0.5, 1.25));
        }
        QCOMPARE(read("path,duration,text\na.wav,unknown,x").clips.at(0).duration, 2.0);
    }

    void otherEncodingsMustBeNamed() {
        // Encoded by Python's codecs.
        const std::string russian =
            "\xF1\xE5\xE3\xEE\xE4\xED\xFF\x20\xED\xE0\x20\xF3\xEB\xE8\xF6\xE5\x20\xF5\xEE\xF0\xEE\xF8"
            "\xE0\xFF\x20\xEF\xEE\xE3\xEE\xE4\xE0\x20\xE8\x20\xEC\xFB\x20\xEF\xEE\xE9\xE4\xE5\xEC\x20"
            "\xE3\xF3\xEB\xFF\xF2\xFC\x20\xE2\x20\xEF\xE0\xF0\xEA";
        const std::string japanese =
            "\x82\xB1\x82\xEA\x82\xCD\x93\xFA\x96\x7B\x8C\xEA\x82\xCC\x95\xB6\x82\xC5\x82\xB7\x81\x42"
            "\x8D\xA1\x93\xFA\x82\xCD\x93\x56\x8B\x43\x82\xAA\x82\xA2\x82\xA2\x82\xC5\x82\xB7";
        const std::string word = "path;text\r\na.wav;" + russian + "\r\nb.wav;x\r\n";
        QCOMPARE(summary(read(word, {.encoding = "cp1251"})),
                 "a.wav=сегодня на улице хорошая погода и мы пойдем гулять в парк;b.wav=x;");
        QCOMPARE(summary(read("path,text\na.wav," + japanese, {.encoding = "shift_jis"})),
                 "a.wav=これは日本語の文です。今日は天気がいいです;");
        QCOMPARE(summary(read("path,text\na.wav,é", {.encoding = "cp1251"})), "a.wav=é;");
        // The first row is also valid as UTF-8.
        QCOMPARE(summary(read("path,text\na.wav,\xD2\xBB\nb.wav,\xB6\xFE", {.encoding = "gbk"})),
                 "a.wav=一;b.wav=二;");
        const QByteArray unmarked = QStringEncoder(QStringEncoder::Utf16LE)(QString("path,text\na.wav,x"));
        VERIFY_CONTAINS(refusal(unmarked.toStdString()), "UTF-16 without a byte-order mark");
        QCOMPARE(summary(read(unmarked.toStdString(), {.encoding = "utf-16le"})), "a.wav=x;");
        VERIFY_CONTAINS(refusal("path,text\n\na.wav,\x82\xB1\x82\n", {.encoding = "shift_jis"}),
                        "not shift_jis at line 3");
        VERIFY_CONTAINS(refusal("path,text\na.wav,caf\xC3"), "not UTF-8 at line 2");
        try {
            read(word);
            QFAIL("The encoding was guessed.");
        } catch (const EncodingError& error) {
            VERIFY_CONTAINS(error.what(), "not UTF-8 at line 2; save it as UTF-8, or name its encoding");
            QCOMPARE(error.file().filename(), "list.txt");
            QCOMPARE(error.line(), "a.wav;" + russian);
            QVERIFY(decodeText(error.line(), "windows-1251").value_or("").ends_with("в парк"));
            QVERIFY(!decodeText(error.line(), "utf-8"));
        }
        for (const NamedEncoding& encoding : commonEncodings()) {
            QCOMPARE(decodeText("a.wav", encoding.name), std::optional<std::string>("a.wav"));
        }
        VERIFY_CONTAINS(refusal(word, {.encoding = "klingon"}), "not 'klingon'");
    }

    void aFileOfManyBlocksReadsAsOne() {
        Random random(RandomKey(2));
        std::string expected;
        std::string saved;
        for (int line = 0; std::ssize(expected) < 5 * kMiB; ++line) {
            const std::string text = fmt::format("{}😀é{}", line, std::string(random.below(9000), 'x'));
            expected += text + '\n';
            saved += text + std::array{"\r\n", "\r", "\n"}[random.below(3)];
        }
        const QByteArray wide = QStringEncoder(QStringEncoder::Utf16LE,
                                               QStringEncoder::Flag::WriteBom)(QString::fromStdString(saved));
        for (const std::string& bytes : {saved, wide.toStdString()}) {
            TextStream stream(scratch_.write("long.txt", bytes), log_);
            std::string seen;
            for (LineReader lines(stream); lines.next();) {
                QVERIFY(lines.line().starts_with(std::to_string(lines.number() - 1)));
                QVERIFY(std::ssize(lines.upcoming()) < 5 * kMiB);
                seen.append(lines.line()) += '\n';
            }
            QVERIFY(seen == expected);
        }
        const std::string cutPair = std::string(kMiB - 1, 'x') + "\r\ny";
        QVERIFY(readTextFile(scratch_.write("long.txt", cutPair), log_).ends_with("x\ny\n"));
    }

    void aMovedCorpusIsFoundAndSaidToBe() {
        for (const std::string old :
             {"/home/me/corpus/wavs/", "D:\\My data\\", "file:///C:/My%20data/", "old/wavs/"}) {
            QCOMPARE(summary(read(
                         fmt::format("path,text\n{0}ama/1.wav,x\n{0}kofi/1.wav,y\n{0}esi/1.wav,z\n", old))),
                     "wavs/ama/1.wav=x;wavs/kofi/1.wav=y;!4;");
            VERIFY_CONTAINS(log_.warnings, "Found 2 audio files in another place");
        }
        QCOMPARE(summary(read("path,text\nWAVS\\Ama\\1.WAV,x\ntake e\u0301.wav,y\n")),
                 "wavs/ama/1.wav=x;Take é.WAV=y;");
    }

    void labelsAndOtherColumnsAreKept() {
        const char* content = "File,Emotion,Age,Speaker\na.wav, sad ,30,ama\n";
        VERIFY_CONTAINS(refusal(content), "or give --task classification");
        const Clip clip = read(content, {.target = Target::Label, .keepsColumns = true}).clips.at(0);
        QCOMPARE(clip.label, "sad");
        QVERIFY(clip.columns == (std::vector<ColumnValue>{{"Age", "30"}}));
        const Clip byAge = read(content, {.labelColumn = "age", .target = Target::Label}).clips.at(0);
        QVERIFY(byAge.label == "30" && byAge.columns.empty());
        VERIFY_CONTAINS(refusal("path,text\na.wav,x", {.target = Target::Label}), "--label_column_name");
    }

    void workbooksReadAsTheirCsvWould() {
        askOracle("workbooks.py", {{"folder", scratch_ / "corpus"}});
        const fs::path book = scratch_ / "corpus/book.xlsx";
        const Dataset dataset = readAt(book);
        QCOMPARE(summary(dataset), "a.wav=café, “oui” & <non>;b.wav=two lines;!6;");
        QVERIFY(dataset.clips[0].offset == 0.3 && dataset.clips[0].speaker == "7");
        QCOMPARE(std::pair(dataset.clips[1].offset, dataset.clips[1].duration), std::pair(0.5, 1.25));
        VERIFY_CONTAINS(log_.warnings, "--sheet_name chooses among About, Clips, Others");
        QCOMPARE(summary(readAt(book, {.sheet = "others"})), "b.wav=42;");
        QCOMPARE(summary(readAt(scratch_ / "corpus/shared.xlsx")),
                 "a.wav=text;b.wav=TRUE;a.wav=café & <non>;");
        VERIFY_CONTAINS(inputErrorOf([&] { readAt(book, {.sheet = "Old"}); }), "has no sheet 'Old'");
        VERIFY_CONTAINS(inputErrorOf([&] { readAt(scratch_ / "corpus/vast.xlsx"); }), "limit of 256 MiB");
        VERIFY_CONTAINS(refusal("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), "save the table as .xlsx or CSV");

        const std::string bytes = readFile(book, kMiB);
        Random random(RandomKey(4));
        for (int round = 0; round < 50; ++round) {
            VERIFY_CONTAINS(refusal(bytes.substr(0, 4 + random.below(std::ssize(bytes) - 4))),
                            "truncated or damaged");
        }
    }

    void aConfigMayBeSavedAndWrittenLoosely() {
        const QString text =
            "// Twi, second try\n"
            "{ \"--Learning-Rate\": \"0,002\", \"max_steps\": 5, /* short */ \"do_eval\": false,\n"
            "\"seed\": 7, \"_comment\": \"x\", \"train_file\": \"corpus\\\\list.txt\", # mine\n"
            "\"chars_to_ignore\": [\"é\", \"\\\\\",], }";
        for (const QByteArray& bytes :
             {text.toUtf8(),
              QByteArray(QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(text))}) {
            Options options;
            applyConfigFile(scratch_.write("config.json", bytes.toStdString()), options);
            QCOMPARE(options.number("learning_rate"), 0.002);
            QVERIFY(options.integer("max_steps") == 5 && options.integer("seed") == 7 &&
                    options.value("do_eval") == false);
            QCOMPARE(options.text("train_file"), fs::weakly_canonical(scratch_ / "corpus/list.txt").string());
            QCOMPARE(options.list("chars_to_ignore"), (std::vector<std::string>{"é", "\\"}));
        }
        const auto fault = [&](std::string_view content) {
            Options options;
            return inputErrorOf([&] { applyConfigFile(scratch_.write("config.json", content), options); });
        };
        VERIFY_CONTAINS(fault("{/* a\nb */\n\"seed\": 1\n\"max_steps\": 2}"), "line 4, column 1");
        VERIFY_CONTAINS(fault(R"({"learning_rate": NaN})"), "not finite at line 1, column 19");
        VERIFY_CONTAINS(fault("{\n\"é\": True}"), "line 2, column 6");
        VERIFY_CONTAINS(fault("{\n\"_comment\": \"caf\xE9\"}"), "not UTF-8 at line 2");
        VERIFY_CONTAINS(fault(R"({"max_steps": "1,000"})"), "--max_steps must be");
        VERIFY_CONTAINS(fault(std::string(100, '[')), "limit of 64 levels");
    }

    void commentsAndCommasNeverChangeAValue() {
        Random random(RandomKey(8));
        for (int round = 0; round < 300; ++round) {
            const Json value = Json::array({randomJson(random, 4)});
            std::string loose;
            for (const QString& line : QString::fromStdString(value.dump(1)).split('\n')) {
                const bool takesComma =
                    line != "]" && !line.endsWith(',') && !line.endsWith('[') && !line.endsWith('{');
                loose += line.toStdString() + (takesComma ? "," : "") +
                         std::array{"", " // \"x", " /* ' */", "# ]"}[random.below(4)] + '\n';
            }
            QVERIFY(parseJson(loose, "loose") == value);
            QVERIFY(parseJson(value.dump(), "strict") == value);
        }
    }
};

WAVTUNE_TEST_SUITE(SavedFilesTest)

}  // namespace wavtune::test

#include "saved_files_test.moc"
