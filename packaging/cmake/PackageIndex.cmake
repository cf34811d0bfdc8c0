# Where an installed wavtune fetches PyTorch from: the public index that pip itself comes with. The builder's own
# settings are ignored, as the address of a site's mirror is private, and of no use elsewhere.

execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env COLUMNS=1000 PIP_CONFIG_FILE=/dev/null
        "${WAVTUNE_PYTHON_ENV}/bin/python" -m pip --isolated download --help
    OUTPUT_VARIABLE help ERROR_QUIET)
set(WAVTUNE_PUBLIC_INDEX "")
if(help MATCHES "--index-url[^\n]*\\(default (https://[^)]*)\\)")
    set(WAVTUNE_PUBLIC_INDEX "${CMAKE_MATCH_1}")
endif()
