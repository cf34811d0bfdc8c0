#pragma once

#include <array>
#include <map>

#include "core/commands/demo/demo.h"

namespace wavtune::commands {

/// Debian's packages of the transcripts and of the recordings.
inline constexpr std::array<const char*, 2> kPromptPackages = {"asterisk-core-sounds-it",
                                                               "asterisk-core-sounds-it-wav"};

// Where they put them, relative to the root that they are unpacked in.
inline constexpr std::string_view kPromptTranscripts =
    "usr/share/doc/asterisk-core-sounds-it/core-sounds-it.txt.gz";
inline constexpr std::string_view kPromptRecordings = "usr/share/asterisk/sounds/it_IT_m_Carlo";

/// Each prompt's text by its name, from `name: text` lines: in lower case, without accents or punctuation
/// other than an apostrophe inside a word. Texts with digits, brackets, `#` or `*` are not what was spoken,
/// and are left out.
std::map<std::string, std::string> parsePromptTranscripts(const std::string& content);

/// Whether both packages' files are under `root`. Slim systems install packages without their docs.
bool hasItalianPrompts(const fs::path& root);

/// Lists the prompts under `root` that last 0.5 to 6 s in two manifests in `folder`. The same 50 are held out
/// every time.
DemoData writePromptManifests(const fs::path& root, const fs::path& folder);

}  // namespace wavtune::commands
