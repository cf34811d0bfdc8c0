find_package(hwy REQUIRED)

# Highway compiles this once per instruction set, so it stays clear of Torch's headers.
wavtune_sources(sources kernels/cpu/simd)
add_library(wavtune_simd STATIC ${sources})
target_include_directories(wavtune_simd PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_options(wavtune_simd PRIVATE -O2) # Unless it is inlined, Highway is too slow to test with.
target_link_libraries(wavtune_simd PRIVATE hwy::hwy)

# Inference on a CPU needs no Torch. OpenMP is linked only to keep oneDNN from using it.
find_library(ONEDNN_LIBRARY dnnl REQUIRED)
find_package(TBB REQUIRED)
wavtune_sources(sources inference)
add_library(wavtune_inference STATIC ${sources})
wavtune_compile_by_folder(wavtune_inference)
target_compile_options(wavtune_inference PRIVATE -O3)
target_link_libraries(wavtune_inference PUBLIC wavtune_launch wavtune_simd PRIVATE ${ONEDNN_LIBRARY} gomp TBB::tbb ${CMAKE_DL_LIBS})

if(NOT WAVTUNE_WORKER)
    return()
endif()

# No folder includes a later one.
wavtune_sources(sources kernels device network distributed state engine doctor training)
list(FILTER sources EXCLUDE REGEX "/kernels/cpu/simd/")
add_library(wavtune_model STATIC ${sources})
wavtune_compile_by_folder(wavtune_model)
include(CudaSources)
wavtune_embed_cuda_sources(wavtune_model "${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_precompile_headers(wavtune_model PRIVATE
    <ATen/ATen.h> <torch/csrc/autograd/custom_function.h> <nlohmann/json.hpp>)
target_link_libraries(wavtune_model PUBLIC wavtune_launch LibTorch::cpu PRIVATE wavtune_simd ${CMAKE_DL_LIBS})

# A module, because merely loading the CUDA libraries costs every CPU rank time and memory.
if(TARGET LibTorch::cuda)
    wavtune_sources(sources cuda)
    add_library(wavtune_cuda MODULE ${sources})
    wavtune_compile_by_folder(wavtune_cuda)
    target_include_directories(wavtune_cuda PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(wavtune_cuda PRIVATE LibTorch::cuda fmt::fmt ${CMAKE_DL_LIBS})
    target_link_options(wavtune_cuda PRIVATE LINKER:--no-undefined)
endif()
