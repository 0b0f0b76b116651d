# OpenThread's own libraries, for whichever target the toolchain file names.
# PART is ftd or mtd, or else shared: Mbed TLS and TCPlp, which are the same for both devices.
cmake_minimum_required(VERSION 3.25)
project(openthread_libraries C CXX)

if(CMAKE_CROSSCOMPILING)
    set(OPTIMISATION -Os)
elseif(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    # The CLI reads fields that it never set. On the host, what the stack holds there differs from run to run.
    add_compile_options(-ftrivial-auto-var-init=zero)
endif()

# No build path may reach the image: its size would change the run.
add_compile_options(${OPTIMISATION} -w
    -ffile-prefix-map=${OPENTHREAD_SOURCE}/= -ffile-prefix-map=${PROJECT_BINARY_DIR}/= -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
include_directories(${PROJECT_SOURCE_DIR} ${CONFIG_CHANGES})

set(OT_PLATFORM external CACHE STRING "")
set(OT_PROJECT_CONFIG ${PROJECT_SOURCE_DIR}/openthread_config.h CACHE STRING "")
set(OT_PACKAGE_VERSION mesh-testbed CACHE STRING "")
if(PART STREQUAL mtd)
    set(other_device OT_FTD)
else()
    set(other_device OT_MTD)
endif()
foreach(unused OT_BUILD_EXECUTABLES OT_APP_NCP OT_APP_RCP OT_RCP BUILD_TESTING UNIFDEFALL_EXE ${other_device})
    set(${unused} OFF CACHE BOOL "")
endforeach()

add_subdirectory(${OPENTHREAD_SOURCE} openthread EXCLUDE_FROM_ALL)
include(patch.cmake)
include(unity.cmake)

if(PART STREQUAL shared)
    # TCPlp's target would bring all of the core along.
    set_target_properties(tcplp-ftd PROPERTIES OUTPUT_NAME tcplp LINK_LIBRARIES "ot-config;mbedtls" INTERFACE_LINK_LIBRARIES "")
    unite_mbed_tls()
    add_custom_target(libraries ALL DEPENDS tcplp-ftd mbedtls mbedx509 mbedcrypto)
    return()
endif()

# The core and the CLI become one library, which needs only the headers of the shared ones.
foreach(library openthread-${PART} openthread-cli-${PART})
    get_target_property(folder ${library} SOURCE_DIR)
    get_target_property(own ${library} SOURCES)
    list(TRANSFORM own PREPEND ${folder}/ REGEX "^[^/]")
    list(APPEND sources ${own})
endforeach()
patch_openthread()
add_library(stack STATIC ${sources})
foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET stack APPEND PROPERTY ${property} $<TARGET_PROPERTY:openthread-${PART},${property}>)
endforeach()
set_target_properties(stack PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
target_compile_definitions(stack PRIVATE PACKAGE_VERSION="${OT_PACKAGE_VERSION}")
# A user's tree may differ. Some of the observers without the others would tell of wrong causes.
get_property(lacks_an_anchor GLOBAL PROPERTY LACKS_AN_ANCHOR)
if(lacks_an_anchor)
    target_compile_definitions(stack PRIVATE PORT_SEES_NOTHING)
endif()
target_include_directories(stack BEFORE PRIVATE ${PROJECT_BINARY_DIR}/src/core)
unite_openthread(stack)
