#include "core/base/reporter.h"
#include "core/data/annotation/annotation.h"
#include "core/data/layouts/layout.h"
#include "core/data/sources/splits.h"
#include "tests/fuzz/fuzz_target.h"

namespace wavtune::test {
namespace {

/// The input is the files' contents, with a zero after each.
void readFuzzedCorpus(const Layout& layout, std::initializer_list<const char*> files,
                      std::string_view bytes) {
    fs::path first;
    for (const char* name : files) {
        const std::string_view content = bytes.substr(0, bytes.find('\0'));
        bytes.remove_prefix(std::min(content.size() + 1, bytes.size()));
        const fs::path file = fuzzFile(name, content);
        first = first.empty() ? file : first;
    }
    NoteTaker notes;
    for (const Listing& listing : layout.find(first.parent_path())) {
        layout.read(listing.file, {.split = listing.split, .keepsColumns = true}, notes);
    }
}

const FuzzTarget kTextGrids("textgrid", [](std::string_view bytes) { parseTextGrid(bytes, "a.TextGrid"); });
const FuzzTarget kSubtitles("subtitles", [](std::string_view bytes) { parseSubtitles(bytes, "a.srt"); });
const FuzzTarget kElanFiles("elan", [](std::string_view bytes) { parseElan(bytes, "a.eaf"); });

const FuzzTarget kKaldiFolders("kaldi", [](std::string_view bytes) {
    readFuzzedCorpus(kaldiLayout(), {"wav.scp", "text", "segments", "utt2spk", "utt2dur"}, bytes);
});

/// The layouts whose listings are a few fields a line. The first byte chooses one.
const FuzzTarget kListings("listings", [](std::string_view bytes) {
    const char layout = bytes.empty() ? '\0' : bytes.front();
    bytes.remove_prefix(bytes.empty() ? 0 : 1);
    if (layout == 'f') {
        readFuzzedCorpus(fairseqLayout(), {"fairseq/train.tsv", "fairseq/train.ltr"}, bytes);
    } else if (layout == 's') {
        readFuzzedCorpus(sphinxLayout(), {"sphinx/a_train.fileids", "sphinx/a_train.transcription"}, bytes);
    } else if (layout == 't') {
        readFuzzedCorpus(timitLayout(), {"timit/SX1.TXT", "timit/SX1.PHN", "timit/SX1.WRD", "timit/SX1.WAV"},
                         bytes);
    } else if (layout == 'j') {
        readFuzzedCorpus(ljSpeechLayout(), {"lj/metadata.csv", "lj/wavs/a.wav"}, bytes);
    } else if (layout == 'c') {
        readFuzzedCorpus(spontaneousSpeechLayout(), {"sps/ss-corpus-tw.tsv"}, bytes);
    } else if (layout == 'l') {
        readFuzzedCorpus(libriSpeechLayout(), {"libri/1-2.trans.txt"}, bytes);
    }
});

const FuzzTarget kSplitExpressions("splits", [](std::string_view bytes) {
    for (const SplitTerm& term : parseSplitExpression(bytes)) {
        const auto [first, end] = term.rangeOf(std::ssize(bytes));
        fuzzRequire(0 <= first && first <= end && end <= std::ssize(bytes), "a slice lies within its split");
    }
});

}  // namespace
}  // namespace wavtune::test
