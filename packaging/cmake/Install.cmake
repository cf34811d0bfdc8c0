# What `cmake --install` holds, and the packages start from. The programs find each other beside themselves, in lib/wavtune, and bin/ has
# only relative links to them, so the tree can be moved. The component `headless` needs no Qt.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME headless)

function(wavtune_install_command program component)
    install(TARGETS ${program} DESTINATION lib/wavtune COMPONENT ${component})
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links")
    file(CREATE_LINK ../lib/wavtune/${program} "${PROJECT_BINARY_DIR}/links/${program}" SYMBOLIC)
    install(FILES "${PROJECT_BINARY_DIR}/links/${program}" DESTINATION bin COMPONENT ${component})
endfunction()

wavtune_install_command(wavtune headless)
foreach(target wavtune-predictor wavtune-worker wavtune_cuda wavtune_ffmpeg wavtune_arrow wavtune_onnx)
    if(TARGET ${target})
        install(TARGETS ${target} DESTINATION lib/wavtune)
    endif()
endforeach()

set(help "${PROJECT_BINARY_DIR}/help")
file(MAKE_DIRECTORY "${help}")
add_custom_command(OUTPUT "${help}/wavtune.1.gz" "${help}/wavtune" "${help}/_wavtune"
    COMMAND wavtune help man > wavtune.1
    COMMAND gzip --best --no-name --force wavtune.1
    COMMAND wavtune help bash > wavtune
    COMMAND wavtune help zsh > _wavtune
    WORKING_DIRECTORY "${help}" DEPENDS wavtune COMMENT "Writing the manual page and the completions")
add_custom_target(help_files ALL DEPENDS "${help}/wavtune.1.gz")
add_dependencies(programs help_files)
install(FILES "${help}/wavtune.1.gz" DESTINATION share/man/man1)
install(FILES "${help}/wavtune" DESTINATION share/bash-completion/completions)
install(FILES "${help}/_wavtune" DESTINATION share/zsh/vendor-completions)

install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION share/doc/wavtune)
install(FILES packaging/copyright DESTINATION share/doc/wavtune)
install(DIRECTORY docs resources/examples DESTINATION share/doc/wavtune)
install(FILES "${WAVTUNE_KENLM_DIR}/LICENSE" DESTINATION share/doc/wavtune/licences RENAME kenlm)
install(FILES "${WAVTUNE_KENLM_DIR}/util/double-conversion/LICENSE" DESTINATION share/doc/wavtune/licences
    RENAME double-conversion OPTIONAL)
install(FILES /usr/share/doc/rapidjson-dev/copyright DESTINATION share/doc/wavtune/licences RENAME rapidjson OPTIONAL)
install(FILES /usr/share/doc/libprotozero-dev/copyright DESTINATION share/doc/wavtune/licences RENAME protozero OPTIONAL)

if(WAVTUNE_GUI)
    wavtune_install_command(wavtune-gui window)
    file(CREATE_LINK wavtune.1.gz "${PROJECT_BINARY_DIR}/links/wavtune-gui.1.gz" SYMBOLIC)
    install(FILES "${PROJECT_BINARY_DIR}/links/wavtune-gui.1.gz" DESTINATION share/man/man1 COMPONENT window)
    install(FILES packaging/desktop/wavtune.desktop DESTINATION share/applications COMPONENT window)
    install(FILES packaging/desktop/app.wavtune.wavtune.metainfo.xml DESTINATION share/metainfo COMPONENT window)
    install(FILES resources/icons/wavtune.png DESTINATION share/icons/hicolor/256x256/apps COMPONENT window)
endif()
