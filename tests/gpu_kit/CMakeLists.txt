# The kit holds the release archive, which a sanitized or unoptimised build cannot stand for.
if(WAVTUNE_WORKER AND CMAKE_BUILD_TYPE STREQUAL Release)
    add_test(NAME gpu_kit
        COMMAND "${WAVTUNE_PYTHON_ENV}/bin/python" -B "${CMAKE_CURRENT_SOURCE_DIR}/ci/kit_test.py" "${PROJECT_BINARY_DIR}")
    set_tests_properties(gpu_kit PROPERTIES TIMEOUT 900 ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
endif()
