#include "core/base/csv.h"

#include <cmath>

#include "tests/support/suite.h"

namespace wavtune::test {

class CsvTest : public QObject {
    Q_OBJECT

private slots:
    void textStaysText_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cell");
        const auto row = [](const char* text, const char* cell) { QTest::newRow(text) << text << cell; };
        row("<b>ɛ</b>", "<b>ɛ</b>");
        row("=1+1", "'=1+1");
        row("+39 06", "'+39 06");
        row("-ish", "'-ish");
        row("@SUM(A1)", "'@SUM(A1)");
        row(" =1+1", "' =1+1");
        row("=A1,\"x\"", "\"'=A1,\"\"x\"\"\"");
        row("a;=1", "\"a;=1\"");
        row("two\nlines", "\"two\nlines\"");
    }

    void textStaysText() {
        QFETCH(QString, text);
        QFETCH(QString, cell);
        CsvWriter csv({"text"});
        csv.text(text.toStdString()).endRow();
        QCOMPARE(csv.content(), "\xEF\xBB\xBFtext\r\n" + cell.toStdString() + "\r\n");
    }

    void numbersStayNumbers() {
        CsvWriter csv({"a", "b", "c", "d"});
        csv.number(std::nullopt).number(-0.1).number(NAN).integer(-200000).endRow();
        QCOMPARE(csv.content().substr(3), "a,b,c,d\r\n,-0.1,,-200000\r\n");
    }
};

WAVTUNE_TEST_SUITE(CsvTest)

}  // namespace wavtune::test

#include "csv_test.moc"
