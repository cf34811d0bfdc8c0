#include <ATen/ATen.h>  // Before Qt, whose `slots` macro would break it for every suite compiled with this one.
#include <ATen/detail/CUDAHooksInterface.h>

#include "core/base/files.h"
#include "model/device/backend.h"
#include "tests/support/suite.h"

namespace wavtune::test {

/// What can be known of the CUDA back end on any machine.
class CudaModuleTest : public QObject {
    Q_OBJECT

private slots:
    void loadsRegistersWithAtenAndExplainsAMissingGpu() {
        if (!std::filesystem::exists(siblingProgram("libwavtune_cuda.so"))) {
            QSKIP("this LibTorch has no CUDA");
        }
        VERIFY_CONTAINS(inputErrorOf([] { openCudaBackend(100); }), "CUDA cannot use the chosen GPUs");
        // ATen looks these up once, so nothing may ask before the module is loaded.
        QVERIFY(at::detail::getCUDAHooks().hasCUDART());
    }
};

WAVTUNE_TEST_SUITE(CudaModuleTest)

}  // namespace wavtune::test

#include "cuda_module_test.moc"
