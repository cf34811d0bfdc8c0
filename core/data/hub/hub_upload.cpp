#include "core/data/hub/hub_upload.h"

#include <openssl/evp.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/speech/weights/weight_store.h"

namespace wavtune::data {
namespace {

constexpr const char* kLfsType = "application/vnd.git-lfs+json";
/// The hub tells text from binary by so much of a file.
constexpr int64_t kSampleBytes = 512;
/// It may take minutes to join a large file's parts.
constexpr long kUploadStallSeconds = 300;

std::string inBase64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                    reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
    return text;
}

/// It would be loaded with the new model, or instead of it.
bool outlivesItsModel(const std::string& name) {
    return std::ranges::count(speech::kWeightFileNames, name) > 0 || name.starts_with("language_model/") ||
           name.ends_with(".onnx");
}

}  // namespace

HubUpload::HubUpload(HubSettings settings, std::string repo, Reporter& reporter)
    : settings_(std::move(settings)), repo_(std::move(repo)), reporter_(reporter) {
    if (!isHubModelName(repo_) || repo_.find('/') == std::string::npos) {
        throw InputError("give the repository as --hub_model_id OWNER/NAME, in letters, digits and -_.");
    }
    if (settings_.offline) {
        throw InputError("the hub is switched off; unset HF_HUB_OFFLINE");
    }
    if (settings_.token.empty()) {
        throw InputError(
            "uploading needs a token that may write; make one at {}/settings/tokens, and set HF_TOKEN",
            settings_.endpoint);
    }
}

std::string HubUpload::upload(const fs::path& folder, const std::vector<std::string>& names,
                              bool mayBePublic) try {
    openRepository(names, mayBePublic);
    Json files = Json::array();
    for (const std::string& name : names) {
        const InputFile file = openRegularFile(folder / name);
        files.push_back({{"path", name},
                         {"sample", inBase64(readAt(file.descriptor, 0, kSampleBytes))},
                         {"size", file.size}});
    }
    const Json modes = post(apiUrl("/preupload/main"), {{"files", files}}).at("files");

    std::string commit =
        toLine({{"key", "header"},
                {"value", {{"summary", "Upload a model with wavtune"}, {"description", ""}}}}) +
        '\n';
    for (const std::string& name : names) {
        const bool isLarge = std::any_of(modes.begin(), modes.end(), [&](const Json& mode) {
            return mode.at("path") == name && mode.at("uploadMode") == "lfs";
        });
        const Json entry = isLarge ? sendLargeFile(folder, name)
                                   : Json{{"content", inBase64(readFile(folder / name, 256 * kMiB))},
                                          {"path", name},
                                          {"encoding", "base64"}};
        commit += toLine({{"key", isLarge ? "lfsFile" : "file"}, {"value", entry}}) + '\n';
    }
    succeeded(send("POST", apiUrl("/commit/main"), commit, "application/x-ndjson", /*authorises=*/true));
    return settings_.endpoint + '/' + repo_;
} catch (const platform::HttpError& error) {
    throw InputError("cannot upload to {}: {}; the same command goes on where this one ended", repo_,
                     error.what());
} catch (const Json::exception&) {
    throw InputError("cannot upload to {}: {} does not answer as the hub does; check HF_ENDPOINT", repo_,
                     settings_.endpoint);
}

void HubUpload::openRepository(const std::vector<std::string>& names, bool mayBePublic) {
    const size_t slash = repo_.find('/');
    const Json wanted = {{"name", repo_.substr(slash + 1)},
                         {"organization", repo_.substr(0, slash)},
                         {"visibility", mayBePublic ? "public" : "private"}};
    const Reply created = send("POST", settings_.endpoint + "/api/repos/create", toLine(wanted),
                               "application/json", /*authorises=*/true);
    // It may exist already, even where the token cannot create one.
    const Reply described = send(nullptr, apiUrl(""), {}, "", /*authorises=*/true);
    const Json model =
        Json::parse(succeeded(described.succeeded() || created.succeeded() ? described : created).body);
    if (!mayBePublic && model.value("private", Json()) != true) {
        throw InputError(
            "{} is public, so nothing was uploaded; choose another --hub_model_id, or give "
            "--hub_private_repo false",
            repo_);
    }
    for (const Json& sibling : model.value("siblings", Json::array())) {
        if (const std::string name = sibling.at("rfilename");
            outlivesItsModel(name) && std::ranges::count(names, name) == 0) {
            throw InputError(
                "{} has {} of another model; delete that there, or choose another --hub_model_id", repo_,
                printable(name));
        }
    }
}

Json HubUpload::sendLargeFile(const fs::path& folder, const std::string& name) {
    const fs::path file = folder / name;
    const Json object = {{"oid", platform::sha256OfFile(file)}, {"size", fs::file_size(file)}};
    const Json request = {{"operation", "upload"},
                          {"transfers", {"basic", "multipart"}},
                          {"objects", Json::array({object})},
                          {"hash_algo", "sha256"},
                          {"ref", {{"name", "main"}}}};
    const Json answer =
        post(fmt::format("{}/{}.git/info/lfs/objects/batch", settings_.endpoint, repo_), request, kLfsType)
            .at("objects")
            .at(0);
    if (answer.contains("error")) {
        throw HubRefusal(fmt::format("{} is refused: {:.200}", name, toLine(answer["error"])));
    }
    // Without actions, the hub has the file.
    if (const Json actions = answer.value("actions", Json()); !actions.is_null()) {
        const fs::path stateFile = cacheFolder() / "uploads" / fmt::format("{}.json", asText(object["oid"]));
        const Json fresh = {{"repository", apiUrl("")},
                            {"oid", object["oid"]},
                            {"upload", actions.at("upload")},
                            {"parts", Json::array()}};
        const Json earlier = fs::exists(stateFile) ? readJsonObject(stateFile) : fresh;
        for (Json state = earlier["repository"] == fresh["repository"] ? earlier : fresh;; state = fresh) {
            try {
                sendParts(file, state, stateFile);
                break;
            } catch (const HubRefusal&) {  // The addresses of an earlier upload expire.
                if (state["upload"] == fresh["upload"]) {
                    throw;
                }
            }
        }
        fs::remove(stateFile);
        if (actions.contains("verify")) {
            post(actions["verify"].at("href"), object);
        }
    }
    return {{"path", name}, {"algo", "sha256"}, {"oid", object["oid"]}, {"size", object["size"]}};
}

void HubUpload::sendParts(const fs::path& file, Json& state, const fs::path& stateFile) {
    const auto [input, size] = openRegularFile(file);
    const Json& upload = state["upload"];
    const Json addresses = upload.value("header", Json::object());
    const bool hasParts = addresses.contains("chunk_size");
    const int64_t partBytes =
        hasParts ? std::max<int64_t>(1, std::atoll(asText(addresses["chunk_size"]).c_str())) : size;
    std::map<int64_t, std::string> urls = {{1, upload.at("href")}};
    for (const auto& [number, url] : addresses.items()) {
        urls[std::atoll(number.c_str())] = asText(url);
    }

    Json& parts = state["parts"];
    for (int64_t done = std::ssize(parts) * partBytes; done < size; done += partBytes) {
        reporter_.progress({"Uploading " + file.filename().string(), done, size, "bytes"});
        const int64_t number = std::ssize(parts) + 1;
        const Reply reply =
            succeeded(send("PUT", urls[number], readAt(input, done, partBytes), "", /*authorises=*/false));
        parts.push_back({{"partNumber", number}, {"etag", reply.header("etag")}});
        fs::create_directories(stateFile.parent_path());
        fs::permissions(stateFile.parent_path(), fs::perms::owner_all);  // The addresses let anyone write.
        writeJson(stateFile, state);
    }
    if (hasParts) {
        succeeded(send("POST", upload.at("href"), toLine({{"oid", state["oid"]}, {"parts", parts}}), kLfsType,
                       /*authorises=*/false));
    }
    reporter_.progress({"Uploading " + file.filename().string(), size, size, "bytes"});
}

HubUpload::Reply HubUpload::send(const char* method, const std::string& url, std::string_view body,
                                 const std::string& type, bool authorises) {
    // A header without a value keeps libcurl from adding its own.
    std::vector<std::string> headers = {"Content-Type: " + type, "Expect:"};
    if (type == kLfsType) {
        headers.push_back("Accept: " + type);
    }
    if (authorises && platform::haveSameOrigin(url, settings_.endpoint)) {
        headers.push_back("Authorization: Bearer " + settings_.token);
    }
    for (int attempt = 0;; ++attempt) {
        Reply reply;
        const auto keep = [&reply](const platform::HttpReply&, std::string_view piece) {
            if (std::ssize(reply.body.append(piece)) > kMaxJsonFileBytes) {
                throw platform::NetworkError("the reply is too long");
            }
        };
        try {
            static_cast<platform::HttpReply&>(reply) = session_.send(
                {url, headers, kUploadStallSeconds, keep, /*followsRedirects=*/false, method, body});
            if (reply.status != 429 && reply.status < 500) {
                return reply;
            }
            throw platform::NetworkError(fmt::format("the server answered HTTP {}", reply.status));
        } catch (const platform::NetworkError&) {
            if (attempt == kMaxHubRetries) {
                throw;
            }
        }
        waitForHub(reply, attempt, reporter_);
    }
}

HubUpload::Reply HubUpload::succeeded(Reply reply) {
    if (!reply.succeeded()) {
        const bool isForbidden = reply.status == 401 || reply.status == 403;
        throw HubRefusal(fmt::format("HTTP {} {:.200}{}", reply.status,
                                     printable(reply.header("x-error-message")),
                                     isForbidden ? "; check that the token may write there" : ""));
    }
    return reply;
}

Json HubUpload::post(const std::string& url, const Json& body, const std::string& type) {
    const std::string answer = succeeded(send("POST", url, toLine(body), type, /*authorises=*/true)).body;
    return Json::parse(answer, nullptr, /*allow_exceptions=*/false);
}

std::string HubUpload::apiUrl(std::string_view suffix) const {
    return fmt::format("{}/api/models/{}{}", settings_.endpoint, repo_, suffix);
}

}  // namespace wavtune::data
