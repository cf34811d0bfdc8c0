#include <zip.h>

#include "core/base/json.h"
#include "core/base/reporter.h"
#include "core/data/tables/table_file.h"
#include "core/speech/text/normalizer.h"
#include "tests/fuzz/fuzz_target.h"

namespace wavtune::test {
namespace {

void readFuzzedTable(const fs::path& file, size_t variant) {
    NoteTaker notes;
    const DataSource source{.target = variant % 5 == 0 ? Target::Label : Target::Transcript,
                            .keepsColumns = true,
                            .encoding = variant % 2 == 0 ? "cp1251" : ""};
    const Dataset rows =
        readTable(file, source, notes, variant % 7 == 0 ? Quotes::AreText : Quotes::WrapCells);
    Normalizer normalizer(
        {}, {.wordsToIgnore = {"[*]", "uh"}, .replacements = {"ß=ss"}, .phonemes = variant % 3 == 0});
    for (const Clip& clip : rows.clips) {
        fuzzRequire(!clip.audio.empty() && clip.offset >= 0 && clip.duration >= 0, "a clip is whole");
        fuzzRequire(isValidUtf8(clip.text) && isValidUtf8(normalizer.normalize(clip.text)), "text is UTF-8");
    }
}

/// Encodings, CSV in all its dialects, JSON lines, and then the rules for text.
const FuzzTarget kManifests("manifest", [](std::string_view bytes) {
    if (!bytes.starts_with("PK")) {
        readFuzzedTable(fuzzFile("manifest", bytes), bytes.size());
    }
});

/// The input is the parts, with a zero after each: a mutated archive would never get past its checksums.
const FuzzTarget kWorkbooks("workbook", [](std::string_view bytes) {
    const fs::path file = fuzzFile("book.xlsx", "");
    zip_t* archive = zip_open(file.c_str(), ZIP_TRUNCATE | ZIP_CREATE, nullptr);
    for (const char* name : {"xl/sheet.xml", "xl/strings.xml", "xl/styles.xml", "xl/workbook.xml",
                             "xl/_rels/workbook.xml.rels"}) {
        const std::string_view part = bytes.substr(0, bytes.find('\0'));
        bytes.remove_prefix(std::min(part.size() + 1, bytes.size()));
        const zip_int64_t index =
            zip_file_add(archive, name, zip_source_buffer(archive, part.data(), part.size(), 0), 0);
        zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    }
    fuzzRequire(zip_close(archive) == 0, "the archive is written");
    readFuzzedTable(file, 1);
});

const FuzzTarget kConfigs("json", [](std::string_view bytes) {
    const Json value = parseJson(bytes, "the input");
    const Json strict = Json::parse(bytes, nullptr, /*allow_exceptions=*/false);
    fuzzRequire(strict.is_discarded() || value == strict, "strict JSON keeps its meaning");
});

}  // namespace
}  // namespace wavtune::test
