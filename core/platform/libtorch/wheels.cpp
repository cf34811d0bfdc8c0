#include "core/platform/libtorch/wheels.h"

#include <array>

#include "built_with.h"

namespace wavtune {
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

}  // namespace

std::span<const Wheel> pinnedWheels() {
    const bool arePinned = built::kTorch == "2.11.0" && built::kCuda == "13.0";
    return std::span(kWheels).first(arePinned ? kWheels.size() : 0);
}

}  // namespace wavtune
