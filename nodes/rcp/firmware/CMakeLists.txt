# The radio co-processor, for the target that the toolchain file names. testbed/toolchain/rcp.py gives the folders.
cmake_minimum_required(VERSION 3.25)
project(rcp C CXX)

cmake_path(SET nodes NORMALIZE ${PROJECT_SOURCE_DIR}/../../)
# No build path may reach the image: its size would change the run.
add_compile_options(-Os -ffile-prefix-map=${nodes}= -ffile-prefix-map=${OPENTHREAD_SOURCE}/=)

set(OT_PLATFORM external CACHE STRING "")
set(OT_PROJECT_CONFIG ${PROJECT_SOURCE_DIR}/rcp_config.h CACHE STRING "")
set(OT_PACKAGE_VERSION mesh-testbed CACHE STRING "")
foreach(unused OT_BUILD_EXECUTABLES OT_APP_CLI OT_APP_NCP OT_FTD OT_MTD BUILD_TESTING)
    set(${unused} OFF CACHE BOOL "")
endforeach()
set(OT_MBEDTLS_RCP aes)
add_subdirectory(${OPENTHREAD_SOURCE} openthread EXCLUDE_FROM_ALL)
include(../unity.cmake)
build_in_pieces(0 openthread-radio openthread-rcp)
# It names the handlers that the other files specialise.
set_source_files_properties(${OPENTHREAD_SOURCE}/src/ncp/ncp_base_dispatcher.cpp
    TARGET_DIRECTORY openthread-rcp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
)

# All that it needs of Mbed TLS.
set(mbedtls ${OPENTHREAD_SOURCE}/third_party/mbedtls)
set(aes aes.c aesni.c platform_util.c)
list(TRANSFORM aes PREPEND ${mbedtls}/repo/library/)
add_library(aes STATIC ${aes})
target_compile_definitions(aes PUBLIC MBEDTLS_CONFIG_FILE="${mbedtls}/mbedtls-config.h")
target_link_libraries(aes PRIVATE ot-config)

file(GLOB shared ${nodes}console/*.c ${nodes}support/*.c ${nodes}mac/*.c ${nodes}openthread/radio*.c)
add_executable(rcp.elf rcp.c guards.cc ${shared} ${nodes}openthread/system.c)
set_target_properties(rcp.elf PROPERTIES C_STANDARD 23)
target_compile_definitions(rcp.elf PRIVATE OPENTHREAD_RADIO=1 OPENTHREAD_FTD=0 OPENTHREAD_MTD=0)
target_compile_options(rcp.elf PRIVATE -g -Wall -Wextra)
target_include_directories(rcp.elf PRIVATE ${nodes} ${WIRE_DIR})
target_link_libraries(rcp.elf PRIVATE openthread-rcp aes ot-config -lm)
foreach(wrapped otLinkSetChannel otLinkRawTransmit otLinkRawEnergyScan otInstanceResetRadioStack otPlatAssertFail)
    target_link_options(rcp.elf PRIVATE -Wl,--wrap=${wrapped})
endforeach()

if(CMAKE_CROSSCOMPILING)
    file(GLOB platform ${nodes}platforms/nrf52840/*.c)
    set(mdk ${NRF_HEADERS}/nordic/nrfx/bsp/stable/mdk)
    target_include_directories(rcp.elf SYSTEM PRIVATE
        ${NRF_HEADERS}/arm/CMSIS_5/CMSIS/Core/Include ${mdk} ${mdk}/nrf52/nrf52840
    )
    target_link_options(rcp.elf PRIVATE -nostartfiles -T${nodes}platforms/nrf52840/nrf52840.ld)
else()
    file(GLOB platform ${nodes}platforms/native/*.c)
    target_link_options(rcp.elf PRIVATE
        -shared -nostartfiles -Wl,--entry=native_entry,-Bsymbolic,--no-undefined,--gc-sections
    )
endif()
target_sources(rcp.elf PRIVATE ${platform})
