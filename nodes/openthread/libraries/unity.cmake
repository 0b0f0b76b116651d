# Reading headers is most of the build, so with UNITY many files are compiled as one.
# The linker cannot wrap a call within such a unit, so the files with wrapped functions stay apart.

function(unite_mbed_tls)
    if(UNITY)
        set_target_properties(mbedtls mbedx509 mbedcrypto PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32)
        set(apart ecjpake.c platform.c ssl_tls.c ssl_tls12_server.c) # the last has names of the client's
        list(APPEND apart aesni.c) # its assembly changes registers that it does not name, so it must not be inlined
        list(TRANSFORM apart PREPEND ${OPENTHREAD_SOURCE}/third_party/mbedtls/repo/library/)
        set_source_files_properties(${apart} TARGET_DIRECTORY mbedtls PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
endfunction()

function(unite_openthread library)
    if(NOT UNITY)
        target_precompile_headers(${library} PRIVATE ${OPENTHREAD_SOURCE}/src/core/instance/instance.hpp)
        return()
    endif()
    target_compile_options(${library} PRIVATE -include${PROJECT_SOURCE_DIR}/unity.h)
    set_target_properties(${library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_UNIQUE_ID UNITY_FILE)
    get_target_property(sources ${library} SOURCES)
    string(JOIN | for_each_frame
        "mac/(mac|mac_filter|mac_frame|mac_links|mac_types|sub_mac|sub_mac_callbacks)"
        "common/(frame_builder|frame_data|message|tasklet|timer)" "crypto/aes_..." "net/(checksum|ip6_address)"
        "radio/radio_(callbacks|platform)"
        "thread/(child_table|link_quality|mesh_forwarder.*|neighbor|neighbor_table|router_table)"
    )
    foreach(source ${sources})
        # The linker script tells the CLI by its group's name.
        set(group rest)
        if(source MATCHES "/src/core/(${for_each_frame})\\.cpp$")
            set(group frames)
        elseif(source MATCHES "/src/(core/)?(cli|api|thread|net)/[^/]*$")
            set(group ${CMAKE_MATCH_2})
        endif()
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    # What every frame passes through is built for speed on the chip too. The CLI is not, which shortens the build.
    set(units ${PROJECT_BINARY_DIR}/CMakeFiles/${library}.dir/Unity)
    set_source_files_properties(${units}/unity_frames_cxx.cxx PROPERTIES COMPILE_OPTIONS -O2)
    if(NOT CMAKE_CROSSCOMPILING)
        set_source_files_properties(${units}/unity_cli_cxx.cxx PROPERTIES COMPILE_OPTIONS -O1)
    endif()
endfunction()
