#include "core/base/json.h"

#include <cmath>

#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune {

struct SampleRecord {
    int64_t count = 7;
    double ratio = 0;
    std::optional<double> maybe;

    static void fields(auto& self, auto visit) {
        visit("count", self.count);
        visit("ratio", self.ratio);
        visit("maybe", self.maybe);
    }
};

}  // namespace wavtune

namespace wavtune::test {

class JsonTest : public QObject {
    Q_OBJECT

private slots:
    void recordsKeepDefaultsAndSurviveNonFiniteNumbers() {
        QCOMPARE(Json::parse(R"({"ratio": 0.5})").get<SampleRecord>().count, 7);
        const auto copy = Json::parse(toLine(SampleRecord{1, INFINITY, 2.5})).get<SampleRecord>();
        QCOMPARE(copy.count, 1);
        QVERIFY(std::isnan(copy.ratio));
        QCOMPARE(copy.maybe, std::optional(2.5));
    }

    void deepNestingIsRefusedButBracketsInStringsAreNot() {
        VERIFY_CONTAINS(inputErrorOf([] { parseJson(std::string(100000, '['), "deep.json"); }),
                        "deep.json nests");
        const std::string brackets = "\"" + std::string(1000, '[');
        QCOMPARE(parseJson(Json(brackets).dump(), "text").get<std::string>(), brackets);
    }

    void numbersKeepTheirTypeAndEveryDigit() {
        const std::string text =
            "[18446744073709551615, -9223372036854775808, 1e-05, 1.0, 0.30000000000000004, 5e-324]";
        QCOMPARE(parseJson(text, "text").dump(), Json::parse(text).dump());
    }

    void pythonsNonFiniteNumbersOpenOnlyWhereAskedFor() {
        const Scratch scratch;
        const fs::path file = scratch.write("trainer_state.json", R"({"a": [NaN, Infinity, -Infinity, 2]})");
        QCOMPARE(readJsonObject(file, NonFinite::AsNull).dump(), R"({"a":[null,null,null,2]})");
        VERIFY_CONTAINS(inputErrorOf([&] { readJsonObject(file); }), "not finite at line 1, column 8");
    }

    void nothingHidesBehindAZeroByte() {
        const std::string padded = std::string(R"({"a": 1})") + '\0';
        QCOMPARE(parseJson(padded, "padded").dump(), R"({"a":1})");
        VERIFY_CONTAINS(inputErrorOf([&] { parseJson(padded + R"({"a": 2})", "two"); }), "zero byte at 8");
    }

    void badSyntaxNamesTheFileAndLine() {
        const Scratch scratch;
        const fs::path file = scratch.write("bad.json", "{\n\"a\": ,\n}");
        const std::string message = inputErrorOf([&] { readJsonObject(file); });
        VERIFY_CONTAINS(message, "bad.json");
        VERIFY_CONTAINS(message, "line 2");
    }
};

WAVTUNE_TEST_SUITE(JsonTest)

}  // namespace wavtune::test

#include "json_test.moc"
