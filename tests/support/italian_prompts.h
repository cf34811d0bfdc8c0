#pragma once

#include <QProcess>
#include <QTest>

#include "core/commands/demo/italian_prompts.h"
#include "tests/support/fixtures.h"

namespace wavtune::test {

/// Fills `root` as the demo's packages would, with 60 usable prompts and three others.
inline void writeItalianPrompts(const fs::path& root) {
    std::map<std::string, double> seconds = {{"short", 0.49}, {"long", 6.01}, {"longest", 6}};
    for (int number = 0; number < 59; ++number) {
        seconds[fmt::format("digits/{}", number)] = 0.5;
    }
    std::string transcripts = "unrecorded: Manca.\n";
    for (const auto& [name, length] : seconds) {
        writeAudio(root / kPromptRecordings / (name + ".wav"), tone(440, length, 8000), 8000);
        transcripts += name + ": Sì.\n";
    }
    const fs::path plain = (root / kPromptTranscripts).replace_extension();
    fs::create_directories(plain.parent_path());
    writeFileAtomically(plain, transcripts);
    QCOMPARE(QProcess::execute("gzip", {plain.c_str()}), 0);
}

}  // namespace wavtune::test
