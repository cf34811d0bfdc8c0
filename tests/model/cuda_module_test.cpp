#include <regex>

#include <ATen/ATen.h>  // Before Qt, whose `slots` macro would break it for every suite compiled with this one.
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/AllocatorConfig.h>
#include <dlfcn.h>

#include "core/base/files.h"
#include "core/base/programs.h"
#include "model/cuda/nvrtc.h"
#include "model/device/backend.h"
#include "model/kernels/cuda/programs.h"
#include "tests/support/suite.h"

namespace wavtune::test {

/// What can be known of the CUDA back end on any machine.
class CudaModuleTest : public QObject {
    Q_OBJECT

    std::string refusal_;

    static Compiled compile(const std::string& source, int architecture) {
        Compiled compiled;
        reinterpret_cast<decltype(&wavtuneCompileCuda)>(dlsym(RTLD_DEFAULT, "wavtuneCompileCuda"))(
            source, architecture, compiled);
        return compiled;
    }

private slots:
    void initTestCase() {
        if (environmentValue("WAVTUNE_DEVICE_MODULE").empty() &&
            !fs::exists(siblingProgram("libwavtune_cuda.so"))) {
            QSKIP("this LibTorch has no CUDA");
        }
        for (const char* name : {"PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF", "TORCH_NCCL_HIGH_PRIORITY",
                                 "NCCL_RUNTIME_CONNECT"}) {
            qunsetenv(name);
        }
        at::globalContext().setAllowTF32CuBLAS(true);
        refusal_ = inputErrorOf([] { openCudaBackend(100); });
    }

    void registersWithAtenAndExplainsAMissingGpu() {
        VERIFY_CONTAINS(refusal_, "CUDA cannot use the chosen GPUs");
        // ATen looks these up once, so nothing may ask before the module is loaded.
        QVERIFY(at::detail::getCUDAHooks().hasCUDART());
    }

    void setsUpTheLibrariesBeforeTheyAreUsed() {
        QVERIFY(!at::globalContext().userEnabledCuDNN() && !at::globalContext().userEnabledCuDNNSDP());
        QVERIFY(!at::globalContext().allowTF32CuBLAS());
        QVERIFY(c10::CachingAllocator::AcceleratorAllocatorConfig::use_expandable_segments());
        QCOMPARE(environmentValue("TORCH_NCCL_HIGH_PRIORITY"), "1");
        QCOMPARE(environmentValue("NCCL_RUNTIME_CONNECT"), "0");
    }

    void everyKernelCompilesForEachArchitectureWithoutSpills() {
        const std::regex figures(R"((\d+) bytes stack frame, (\d+) bytes spill stores)");
        for (const cuda::Program& program : cuda::everyProgram()) {
            for (const int architecture : {75, 80, 86, 89, 90, 100, 120}) {
                const std::string log = compile(program.source(), architecture).log;
                const std::string where = fmt::format("{} for sm_{}: {}", program.file, architecture, log);
                QVERIFY2(std::regex_search(log, figures) && log.find("warning") == std::string::npos,
                         where.c_str());
                for (std::sregex_iterator match(log.begin(), log.end(), figures), end; match != end;
                     ++match) {
                    QVERIFY2(match->str(1) == "0" && match->str(2) == "0", where.c_str());
                }
            }
        }
    }

    void oneKernelCompiles() {
        QVERIFY(compile(cuda::Program{"activation"}.source(), 90).cubin.starts_with("\177ELF"));
        QVERIFY_THROWS_EXCEPTION(c10::Error, compile("no C++", 90));
    }

    /// A toolkit's libraries are found through the loader's cache, which would hide that the wheel's are not.
    void kernelsCompileWithoutAToolkit() {
        const ProgramOutcome outcome =
            runProgram({{"/lib64/ld-linux-x86-64.so.2", "--inhibit-cache", siblingProgram("model_tests"),
                         "cuda_module", "oneKernelCompiles"},
                        {{"LD_LIBRARY_PATH", std::nullopt},
                         {"WAVTUNE_DEVICE_MODULE", siblingProgram("libwavtune_cuda.so")}}});
        QVERIFY2(outcome.succeeded, outcome.output.c_str());
    }
};

WAVTUNE_TEST_SUITE(CudaModuleTest)

}  // namespace wavtune::test

#include "cuda_module_test.moc"
