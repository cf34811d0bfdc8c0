find_package(Qt6 REQUIRED COMPONENTS Test)

wavtune_sources(sources support)
add_library(wavtune_test_support STATIC ${sources})
wavtune_compile_by_folder(wavtune_test_support)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(wavtune_test_support PUBLIC -O0) # Test code compiles faster; the product's is optimised.
target_link_libraries(wavtune_test_support PUBLIC wavtune_core Qt6::Test PRIVATE PkgConfig::TestLibraries)
find_package(PkgConfig REQUIRED)
pkg_check_modules(TestLibraries REQUIRED IMPORTED_TARGET sndfile)
target_compile_definitions(wavtune_test_support PRIVATE
    WAVTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    WAVTUNE_ORACLE_PYTHON="${WAVTUNE_PYTHON_ENV}/bin/python")

# Builds `<folder>_tests` from a folder, with one CTest entry, `<folder>.<name>`, per `<name>_test.cpp`.
function(wavtune_add_tests folder)
    wavtune_sources(sources ${folder})
    add_executable(${folder}_tests ${sources})
    wavtune_compile_by_folder(${folder}_tests)
    set_target_properties(${folder}_tests PROPERTIES AUTOMOC ON)
    target_link_libraries(${folder}_tests PRIVATE wavtune_test_support ${ARGN})
    foreach(source IN LISTS sources)
        if(source MATCHES "([a-z0-9_]+)_test\\.cpp$")
            set(test ${folder}.${CMAKE_MATCH_1})
            add_test(NAME ${test} COMMAND ${folder}_tests ${CMAKE_MATCH_1})
            set_tests_properties(${test} PROPERTIES TIMEOUT 900)
            # The others start workers, or emulate a GPU.
            if(test MATCHES "^(core|inference|ui)\\.|^(model.kernels|model.network|commands.layers)$")
                set_tests_properties(${test} PROPERTIES LABELS quick)
            endif()
        endif()
    endforeach()
endfunction()

wavtune_add_tests(core)
target_precompile_headers(core_tests PRIVATE <filesystem> <fmt/format.h> <nlohmann/json.hpp> <QTest>)
wavtune_includes_kenlm(core/eval/kenlm_binary.cpp)

# In a folder of its own, so that it replaces the driver's library only for a test that asks for it.
add_library(stand_in_nvml MODULE stand_ins/nvml.cpp)
target_include_directories(stand_in_nvml SYSTEM PRIVATE "${NVML_HEADERS}")
set_target_properties(stand_in_nvml PROPERTIES
    OUTPUT_NAME nvidia-ml SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/stand_ins")
add_dependencies(core_tests modules stand_in_nvml)

add_executable(decoding_bench bench/decoding_bench.cpp)
target_link_libraries(decoding_bench PRIVATE wavtune_core)

wavtune_add_tests(inference wavtune_inference)
add_dependencies(inference_tests modules)
# oneDNN reads its limit once, so these need a process of their own.
add_test(NAME inference.product_on_avx2 COMMAND inference_tests product)
add_test(NAME inference.graphs_on_avx2 COMMAND inference_tests graphs theEngineGivesHfsLogits int8IsCloseAndTheSameOnAnyNumberOfThreads)
set_tests_properties(inference.product_on_avx2 inference.graphs_on_avx2 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)

if(WAVTUNE_WORKER)
    wavtune_add_tests(model wavtune_model)
    wavtune_add_tests(commands)
    add_dependencies(model_tests programs)
    # oneDNN reads its limit once, so this needs a process of its own.
    add_test(NAME model.products_on_avx2 COMMAND model_tests kernels productsEqualThoseInDoublePrecision)
    set_tests_properties(model.products_on_avx2 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)

    wavtune_sources(sources stand_ins/accelerator)
    add_library(stand_in_accelerator MODULE ${sources})
    wavtune_compile_by_folder(stand_in_accelerator)
    set_target_properties(stand_in_accelerator PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/stand_ins")
    target_compile_options(stand_in_accelerator PRIVATE -O0)
    target_include_directories(stand_in_accelerator PRIVATE "${PROJECT_SOURCE_DIR}")
    # The emulator's scheduler runs for every shuffle of every thread.
    set_source_files_properties(stand_ins/accelerator/emulator.cpp PROPERTIES
        SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O2)
    find_package(Boost REQUIRED CONFIG COMPONENTS context)
    target_compile_definitions(stand_in_accelerator PRIVATE
        WAVTUNE_COMPILER="${CMAKE_CXX_COMPILER}" WAVTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(stand_in_accelerator PRIVATE LibTorch::cpu Boost::context fmt::fmt)
    add_dependencies(model_tests stand_in_accelerator stand_in_nvml)

    # Runs a suite's GPU cases on the simulated accelerator, whose emulator runs our CUDA kernels.
    function(wavtune_add_emulated_test name suite)
        set(stand_ins "${PROJECT_BINARY_DIR}/bin/stand_ins")
        set(environment LD_LIBRARY_PATH=${stand_ins} STAND_IN_NVML_CAPABILITY=80
            WAVTUNE_DEVICE_MODULE=${stand_ins}/libstand_in_accelerator.so ${ARGN})
        add_test(NAME model.${name} COMMAND model_tests ${suite})
        set_tests_properties(model.${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}"
            ENVIRONMENT_MODIFICATION CUDA_VISIBLE_DEVICES=unset:)
    endfunction()
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libasan.so
        OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_library(asan_first MODULE stand_ins/asan_first.cpp)
    set_target_properties(asan_first PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/stand_ins")
    target_compile_options(asan_first PRIVATE -fsanitize=address)
    target_link_options(asan_first PRIVATE -fsanitize=address LINKER:-z,initfirst)
    add_dependencies(stand_in_accelerator asan_first)
    string(APPEND asan ":${PROJECT_BINARY_DIR}/bin/stand_ins/libasan_first.so")
    wavtune_add_emulated_test(network_emulated network)
    wavtune_add_emulated_test(kernels_emulated kernels)
    wavtune_add_emulated_test(kernels_emulated_reversed_with_asan kernels
        SIMULATED_THREAD_ORDER=reversed LD_PRELOAD=${asan} ASAN_OPTIONS=detect_leaks=0)
    target_compile_definitions(commands_tests PRIVATE WAVTUNE_ASAN_PRELOAD="${asan}")
    add_dependencies(commands_tests programs stand_in_accelerator stand_in_nvml)
endif()

if(WAVTUNE_GUI)
    wavtune_add_tests(ui wavtune_ui)
    # Only `./run bench` asks for these suites.
    set(benches bench/remote_bench.cpp bench/transcription_bench.cpp bench/window_bench.cpp)
    target_sources(ui_tests PRIVATE ${benches})
    set_source_files_properties(${benches} PROPERTIES UNITY_GROUP ui)
    add_dependencies(ui_tests stand_in_nvml programs)
endif()

add_subdirectory(gpu_kit)
