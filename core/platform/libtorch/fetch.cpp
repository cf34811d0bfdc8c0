#include "core/platform/libtorch/fetch.h"

#include <algorithm>
#include <array>
#include <memory>

#include <fcntl.h>
#include <fmt/core.h>
#include <zip.h>

#include "built_with.h"
#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/base/temporary_files.h"
#include "core/platform/devices/device_choice.h"
#include "core/platform/http/download.h"
#include "core/platform/libtorch/libtorch.h"

namespace wavtune::platform {
namespace {

// Even on a CPU, LibTorch loads CUDA's runtime and CUPTI.
constexpr auto kWheels = std::to_array<Wheel>({
    {"torch-2.11.0-cp311-cp311-manylinux_2_28_x86_64.whl",
     "7aa2f9bbc6d4595ba72138026b2074be1233186150e9292865e04b7a63b8c67a", 530'604'548},
    {"nvidia_cuda_runtime-13.0.96-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
     "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548", 2'243'632},
    {"nvidia_cuda_cupti-13.0.85-py3-none-manylinux_2_25_x86_64.whl",
     "4eb01c08e859bf924d222250d2e8f8b8ff6d3db4721288cf35d14252a4d933c8", 10'715'597},
    {"pyarrow-27.0.0-cp311-cp311-manylinux_2_28_x86_64.whl",
     "0502f77ea3847a587be5733d53be2e6ddc5ebebea47e75bd0803b62fc2c0df94", 62'685'622},
    {"onnxruntime-1.32.0-cp311-cp311-manylinux_2_28_x86_64.whl",
     "5a34fc4dfeb5a7b4a74c95dcba1e773d722abda720b474edf1b0c419dc6d163d", 27'773'237, /*isForGpus=*/false,
     /*isOptional=*/true},
    {"nvidia_cublas-13.1.0.3-py3-none-manylinux_2_27_x86_64.whl",
     "ee8722c1f0145ab246bccb9e452153b5e0515fd094c3678df50b2a0888b8b171", 423'133'236, /*isForGpus=*/true},
    {"nvidia_cuda_nvrtc-13.0.88-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl",
     "ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575", 90'215'200, /*isForGpus=*/true},
    {"nvidia_cudnn_cu13-9.19.0.56-py3-none-manylinux_2_27_x86_64.whl",
     "d20e1734305e9d68889a96e3f35094d733ff1f83932ebe462753973e53a572bf", 366'066'321, /*isForGpus=*/true},
    {"nvidia_cufft-12.0.0.61-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
     "6c44f692dce8fd5ffd3e3df134b6cdb9c2f72d99cf40b62c32dde45eea9ddad3", 214'085'489, /*isForGpus=*/true},
    {"nvidia_cufile-1.15.1.6-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
     "08a3ecefae5a01c7f5117351c64f17c7c62efa5fffdbe24fc7d298da19cd0b44", 1'223'672, /*isForGpus=*/true},
    {"nvidia_curand-10.4.0.35-py3-none-manylinux_2_27_x86_64.whl",
     "1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc", 59'544'258, /*isForGpus=*/true},
    {"nvidia_cusparse-12.6.3.3-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
     "2b3c89c88d01ee0e477cb7f82ef60a11a4bcd57b6b87c33f789350b59759360b", 145'942'937, /*isForGpus=*/true},
    {"nvidia_cusparselt_cu13-0.8.0-py3-none-manylinux2014_x86_64.whl",
     "25e30a8a7323935d4ad0340b95a0b69926eee755767e8e0b1cf8dd85b197d3fd", 169'884'119, /*isForGpus=*/true},
    {"nvidia_nccl_cu13-2.28.9-py3-none-manylinux_2_18_x86_64.whl",
     "e4553a30f34195f3fa1da02a6da3d6337d28f2003943aa0a3d247bbc25fefc42", 196'493'177, /*isForGpus=*/true},
    {"nvidia_nvjitlink-13.0.88-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl",
     "13a74f429e23b921c1109976abefacc69835f2f433ebd323d3946e11d804e47b", 40'713'933, /*isForGpus=*/true},
    {"nvidia_nvshmem_cu13-3.4.5-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
     "290f0a2ee94c9f3687a02502f3b9299a9f9fe826e6d0287ee18482e78d495b80", 60'412'546, /*isForGpus=*/true},
});

constexpr int64_t kMaxIndexPageBytes = 64 * kMiB;
constexpr long kIndexStallSeconds = 120;
/// Enough for a wheel and its contents at once.
constexpr int64_t kDiskBytesPerWheelByte = 3;

/// Written last, so it stands for a wheel that is whole.
fs::path receiptOf(const Wheel& wheel) {
    return fetchedRuntimeFolder() / "receipts" / wheel.file;
}

/// As the index spells it.
std::string projectOf(const Wheel& wheel) {
    std::string name(wheel.file.substr(0, wheel.file.find('-')));
    std::ranges::replace(name, '_', '-');
    return name;
}

void sendToIndex(HttpRequest request) {
    request.followsRedirects = true;
    request.stallSeconds = kIndexStallSeconds;  // A mirror may first fetch the file itself.
    if (const HttpReply reply = HttpSession().send(request); !reply.succeeded()) {
        throw NetworkError(fmt::format("the server answered HTTP {}", reply.status));
    }
}

/// From the project's page, which PEP 503 describes.
std::string wheelUrlOf(const Wheel& wheel) {
    std::string index = environmentValue("PIP_INDEX_URL");
    index = index.empty() ? built::kPackageIndex : index;
    if (index.empty()) {
        throw NetworkError("this build knows no package index");
    }
    const std::string pageUrl = index + (index.ends_with('/') ? "" : "/") + projectOf(wheel) + '/';
    std::string page;
    sendToIndex({.url = pageUrl,
                 .headers = {"Accept: text/html"},
                 .receive = [&page](const HttpReply&, std::string_view piece) {
                     if (std::ssize(page.append(piece)) > kMaxIndexPageBytes) {
                         throw NetworkError("the index's page is too long");
                     }
                 }});
    for (size_t start = page.find("href="); start != std::string::npos;
         start = page.find("href=", start + 1)) {
        const size_t first = std::min(page.size(), start + 6);
        const std::string link = page.substr(first, page.find_first_of("\"'#", first) - first);
        if (link.ends_with(wheel.file)) {
            return resolveUrl(pageUrl, link);
        }
    }
    throw NetworkError("the index does not list it");
}

/// Native libraries, less Python's and the parts of Arrow and Torch that wavtune never loads; and the
/// licences.
bool isWorthUnpacking(const fs::path& entry) {
    const std::string name = entry.filename();
    if (entry.begin()->extension() == ".dist-info") {
        return name.starts_with("LICENSE") || name.starts_with("License") || name.starts_with("NOTICE");
    }
    const bool isLibrary = name.starts_with("lib") && name.find(".so") != std::string::npos &&
                           name.find(".cpython") == std::string::npos;
    return entry == "torch/version.py" ||
           (isLibrary && !name.starts_with("libarrow_") && name != "libtorch_python.so" &&
            entry.parent_path() != "torch/test");
}

void unpackEntry(zip_t* archive, const zip_stat_t& entry, Reporter& reporter) {
    const fs::path target = fetchedRuntimeFolder() / entry.name;
    // Under another name first, as a run may have the old file mapped.
    const PartialFile partial(target);
    const fs::path& staged = partial.path();
    fs::create_directories(target.parent_path());
    const FileDescriptor output = openFile(staged, O_WRONLY | O_CREAT | O_TRUNC);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> input(zip_fopen_index(archive, entry.index, 0),
                                                                  zip_fclose);
    std::string block(kMiB, '\0');
    for (Progress progress{"Unpacking " + target.filename().native(), 0, static_cast<int64_t>(entry.size),
                           "bytes"};
         progress.done < progress.total; reporter.progress(progress)) {
        throwIfStopped();
        const int64_t got = input ? zip_fread(input.get(), block.data(), block.size()) : 0;
        if (got <= 0) {
            throw std::runtime_error(fmt::format("cannot unpack {}: {}", entry.name, zip_strerror(archive)));
        }
        writeAll(output, std::string_view(block).substr(0, got), staged);
        progress.done += got;
    }
    syncToDisk(staged);
    fs::rename(staged, target);
}

/// Its checksum vouches for the names in it.
void unpackWheel(const fs::path& file, Reporter& reporter) {
    const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(file.c_str(), ZIP_RDONLY, nullptr),
                                                           zip_discard);
    if (!archive) {
        throw std::runtime_error("cannot unpack " + file.string());
    }
    zip_stat_t entry{};
    for (zip_uint64_t index = 0; zip_stat_index(archive.get(), index, 0, &entry) == 0; ++index) {
        if (isWorthUnpacking(entry.name)) {
            unpackEntry(archive.get(), entry, reporter);
        }
    }
}

}  // namespace

std::span<const Wheel> pinnedWheels() {
    const bool arePinned = built::kTorch == "2.11.0" && built::kCuda == "13.0";
    return std::span(kWheels).first(arePinned ? kWheels.size() : 0);
}

fs::path fetchedRuntimeFolder() {
    return fs::absolute(cacheFolder() / fmt::format("runtime-{}", built::kTorch));
}

std::vector<Wheel> missingWheels(bool forGpus, std::span<const Wheel> wheels) {
    std::vector<Wheel> missing;
    std::ranges::copy_if(wheels, std::back_inserter(missing), [forGpus](const Wheel& wheel) {
        std::error_code hidden;
        return (forGpus || !wheel.isForGpus) && !fs::exists(receiptOf(wheel), hidden);
    });
    return missing;
}

int64_t downloadBytesOf(std::span<const Wheel> wheels) {
    int64_t bytes = 0;
    for (const Wheel& wheel : wheels) {
        bytes += wheel.bytes;
    }
    return bytes;
}

void fetchWheels(std::span<const Wheel> wheels, Reporter& reporter) {
    const fs::path folder = fetchedRuntimeFolder();
    const FileDescriptor lock = waitForLock(folder / "lock", "fetch PyTorch's libraries", reporter);
    const std::vector<Wheel> missing = missingWheels(/*forGpus=*/true, wheels);
    if (const int64_t needed = kDiskBytesPerWheelByte * downloadBytesOf(missing);
        freeDiskBytes(folder) < needed) {
        throw InputError(
            "{} has {} free, and the libraries need up to {}; make room, or set WAVTUNE_CACHE to a folder on "
            "another disk",
            folder.string(), formatBytes(freeDiskBytes(folder)), formatBytes(needed));
    }
    fs::create_directories(folder / "receipts");
    for (const Wheel& wheel : missing) {
        const fs::path partial = folder / fmt::format("{}.partial", wheel.file);
        try {
            downloadFile({projectOf(wheel), wheelUrlOf(wheel), std::string(wheel.sha256), wheel.bytes},
                         partial, reporter, sendToIndex);
        } catch (const HttpError& error) {
            throw InputError(
                "cannot fetch {} from the Python package index: {}; check the network and the CA "
                "certificates, or set PIP_INDEX_URL to a mirror",
                wheel.file, error.what());
        }
        unpackWheel(partial, reporter);
        writeFileAtomically(receiptOf(wheel), wheel.sha256);
        fs::remove(partial);
    }
}

LibTorchOffer::LibTorchOffer(const GpuSurvey& survey, std::optional<bool> forGpus) {
    for (const Gpu& gpu : survey.gpus) {
        caveat = whyUnsupported(gpu, survey);
        if (caveat.empty()) {
            break;
        }
    }
    isForGpus = forGpus.value_or(!survey.gpus.empty() && caveat.empty());
    wheels = missingWheels(isForGpus);
}

std::string LibTorchOffer::question() const {
    return fmt::format("Download PyTorch's libraries for {} ({}) into {}?",
                       isForGpus ? "GPUs, with NVIDIA's" : "the CPU", formatBytes(downloadBytesOf(wheels)),
                       fetchedRuntimeFolder().string());
}

void LibTorchOffer::accept(Reporter& reporter) const {
    fetchWheels(wheels, reporter);
    forgetChosenLibTorch();
}

}  // namespace wavtune::platform
