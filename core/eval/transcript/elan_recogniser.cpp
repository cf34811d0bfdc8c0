#include "core/eval/transcript/elan_recogniser.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/eval/transcript/xml_writing.h"

namespace wavtune::eval {
namespace {

/// It tells the reader who wrote the text.
constexpr const char* kTierName = "wavtune-draft";
constexpr const char* kRecordingParameter = "source";
constexpr const char* kSegmentsParameter = "segments";
constexpr const char* kOutputParameter = "transcript";

/// In order. Those that overlap become one.
std::vector<Utterance> readSpans(const fs::path& file) {
    pugi::xml_document document;
    const std::string text = readFile(file, 256 * kMiB);
    if (!document.load_buffer(text.data(), text.size()) || !document.select_node("//TIER")) {
        throw InputError("{} is not a tier from ELAN; choose a tier, or leave the segments out",
                         file.string());
    }
    std::vector<Utterance> spans;
    for (const pugi::xpath_node& span : document.select_nodes("//span[@start >= 0 and @end > @start]")) {
        spans.push_back(
            {span.node().attribute("start").as_double(), span.node().attribute("end").as_double()});
    }
    std::ranges::sort(spans, {}, &Utterance::start);
    std::vector<Utterance> apart;
    for (const Utterance& span : spans) {
        if (!apart.empty() && span.start < apart.back().end) {
            apart.back().end = std::max(apart.back().end, span.end);
        } else {
            apart.push_back(span);
        }
    }
    return apart;
}

}  // namespace

std::string describeRecogniser(const std::string& name) {
    pugi::xml_document document;
    const pugi::xml_node root =
        addElement(document, "CMD", {{"CMDVersion", "1.1"}, {"xmlns", "http://www.clarin.eu/cmd/"}});
    addElement(root, "Header");
    const pugi::xml_node resources = addElement(root, "Resources");
    for (const char* list : {"ResourceProxyList", "JournalFileProxyList", "ResourceRelationList"}) {
        addElement(resources, list);
    }
    const pugi::xml_node recogniser = addElement(addElement(root, "Components"), "RECOGNIZER");
    addElement(recogniser, "recognizer",
               {{"recognizerType", "local"},
                {"runLinux", "wavtune elan ."},
                {"runMac", ""},
                {"runWin", ""},
                {"info", "wavtune: " + name}})
        .text() = ("wavtune-" + name).c_str();
    const auto addParameter = [&](const char* direction, const char* id, const char* type,
                                  const char* mediaType, const char* title) {
        addElement(recogniser, direction,
                   {{"level", "basic"},
                    {"type", type},
                    {"optional", fmt::to_string(id == kSegmentsParameter)},
                    {"mimetypes", mediaType},
                    {"info", title}})
            .text() = id;
    };
    addParameter("input", kRecordingParameter, "audio", "audio/x-wav", "The recording");
    addParameter("input", kSegmentsParameter, "tier", "text/xml",
                 "Segments to fill; without them, the recording is cut at its pauses");
    addParameter("output", kOutputParameter, "tier", "text/xml", "A file for the new tier");
    return spellXml(document);
}

RecogniserCall::RecogniserCall(const std::string& parameters) {
    pugi::xml_document document;
    document.load_buffer(parameters.data(), parameters.size());
    const auto valueOf = [&](const char* name) -> fs::path {
        return document.child("PARAM").find_child_by_attribute("param", "name", name).child_value();
    };
    recording = valueOf(kRecordingParameter);
    output = valueOf(kOutputParameter);
    if (recording.empty() || output.empty()) {
        throw InputError(
            "start this from ELAN's Recognizers tab, with a recording and a file for the new tier");
    }
    // ELAN offers the same file again for the next run, but it may also be given any other.
    if (std::error_code missing;
        fs::file_size(output, missing) > 0 && !missing &&
        readAt(openRegularFile(output).descriptor, 0, 512).find(kTierName) == std::string::npos) {
        throw InputError("{} exists, and is not a tier from wavtune; choose a new file", output.string());
    }
    if (const fs::path tier = valueOf(kSegmentsParameter); !tier.empty()) {
        segments = readSpans(tier);
    }
}

std::string spellRecognisedTier(std::span<const Utterance> utterances) {
    pugi::xml_document document;
    const pugi::xml_node tier = addElement(document, "TIER",
                                           {{"xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"},
                                            {"xsi:noNamespaceSchemaLocation", "file:avatech-tier.xsd"},
                                            {"columns", kTierName}});
    for (const Utterance& utterance : utterances) {
        const pugi::xml_node span = addElement(tier, "span",
                                               {{"start", fmt::format("{:.3f}", utterance.start)},
                                                {"end", fmt::format("{:.3f}", utterance.end)}});
        addElement(span, "v").text() = printable(utterance.text()).c_str();
    }
    return spellXml(document);
}

}  // namespace wavtune::eval
