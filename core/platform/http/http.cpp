#include "core/platform/http/http.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <exception>
#include <memory>

#include <curl/curl.h>

#include "core/base/files.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"

namespace wavtune::platform {
namespace {

constexpr long kMaxConnectSeconds = 20;

struct HttpTransfer {
    /// The status and headers, once they have all arrived.
    const HttpReply& completeReply() {
        if (reply.status == 0) {
            curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
            curl_header* header = nullptr;
            while ((header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr) {
                std::string name = header->name;
                std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
                reply.headers[name] = header->value;
            }
        }
        return reply;
    }

    CURL* curl;
    const HttpRequest& request;
    HttpReply reply;
    std::exception_ptr failure;  ///< kept here, as it must not unwind through libcurl
};

size_t onHttpBody(char* bytes, size_t /*itemSize*/, size_t count, void* context) {
    auto& transfer = *static_cast<HttpTransfer*>(context);
    try {
        if (transfer.completeReply().succeeded()) {
            transfer.request.receive(transfer.reply, {bytes, count});
        }
        return count;
    } catch (...) {
        transfer.failure = std::current_exception();
        return CURL_WRITEFUNC_ERROR;
    }
}

int onHttpTick(void*, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return stopSignal();
}

/// The curl program and Python read these variables; the library does not.
void trustConfiguredCertificates(CURL* curl) {
    for (const char* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"}) {
        if (const std::string file = environmentValue(name); !file.empty()) {
            curl_easy_setopt(curl, CURLOPT_CAINFO, file.c_str());
            break;
        }
    }
    if (const std::string folder = environmentValue("SSL_CERT_DIR"); !folder.empty()) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, folder.c_str());
    }
}

/// Empty for a malformed URL.
std::string originOfUrl(const std::string& url) {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
    if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
        return {};
    }
    std::string origin;
    for (const CURLUPart part : {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT}) {
        char* text = nullptr;
        if (curl_url_get(parsed.get(), part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK) {
            return {};
        }
        origin.append(text).push_back(' ');
        curl_free(text);
    }
    return origin;
}

}  // namespace

HttpSession::HttpSession() : curl_(curl_easy_init(), curl_easy_cleanup) {
    if (!curl_) {
        throw NetworkError("libcurl does not start");
    }
}

HttpReply HttpSession::send(const HttpRequest& request) {
    CURL* curl = curl_.get();
    curl_easy_reset(curl);
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
    for (const std::string& header : request.headers) {
        headers.reset(curl_slist_append(headers.release(), header.c_str()));
    }
    HttpTransfer transfer{curl, request};
    std::array<char, CURL_ERROR_SIZE> reason{};

    curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOBODY, request.receive ? 0L : 1L);
    if (request.method != nullptr) {
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
    }
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, request.followsRedirects ? 1L : 0L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "wavtune/" WAVTUNE_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, std::min(request.stallSeconds, kMaxConnectSeconds));
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, request.stallSeconds);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L * 1024);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, onHttpTick);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, onHttpBody);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
    trustConfiguredCertificates(curl);

    const CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);  // The handle outlives it.
    if (transfer.failure) {
        std::rethrow_exception(transfer.failure);
    }
    throwIfStopped();
    if (result != CURLE_OK) {
        throw NetworkError(printable(reason[0] != '\0' ? reason.data() : curl_easy_strerror(result)));
    }
    HttpReply reply = transfer.completeReply();
    char* redirect = nullptr;
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    reply.redirect = redirect != nullptr ? redirect : "";
    return reply;
}

bool haveSameOrigin(const std::string& first, const std::string& second) {
    const std::string origin = originOfUrl(first);
    return !origin.empty() && origin == originOfUrl(second);
}

std::string escapeUrlSegment(const std::string& segment) {
    const std::unique_ptr<char, void (*)(void*)> escaped(
        curl_easy_escape(nullptr, segment.c_str(), static_cast<int>(segment.size())), curl_free);
    return escaped.get();
}

std::string resolveUrl(const std::string& base, const std::string& link) {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
    char* text = nullptr;
    if (curl_url_set(url.get(), CURLUPART_URL, base.c_str(), 0) != CURLUE_OK ||
        curl_url_set(url.get(), CURLUPART_URL, link.c_str(), 0) != CURLUE_OK ||
        curl_url_get(url.get(), CURLUPART_URL, &text, 0) != CURLUE_OK) {
        throw NetworkError("the server gives a malformed link");
    }
    return std::unique_ptr<char, void (*)(void*)>(text, curl_free).get();
}

}  // namespace wavtune::platform
