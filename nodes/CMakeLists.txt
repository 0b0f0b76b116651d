# The firmware, for the target that the toolchain file names. testbed/toolchain/builds.py gives the folders.
# DEVICE is ftd or mtd. Without it, only the built-in schemes are built, which both have.
cmake_minimum_required(VERSION 3.25)
project(firmware C CXX)

set(CMAKE_C_STANDARD 23)
add_compile_options(-g -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
include_directories(. ${WIRE_DIR})

if(CMAKE_CROSSCOMPILING)
    file(GLOB platform platforms/nrf52840/*.c)
    set(mdk ${NRF_HEADERS}/nordic/nrfx/bsp/stable/mdk)
    include_directories(SYSTEM ${NRF_HEADERS}/arm/CMSIS_5/CMSIS/Core/Include ${mdk} ${mdk}/nrf52/nrf52840)
    add_compile_options(-Os)
    # What every frame passes through is built for speed.
    file(GLOB for_each_frame mac/*.c openthread/aes.c openthread/radio.c openthread/system.c support/payload.c
        platforms/nrf52840/aes.c platforms/nrf52840/bytes.c platforms/nrf52840/phy.c platforms/nrf52840/rtc.c
        trace/*.c trace/*.cc
    )
    set_source_files_properties(${for_each_frame} PROPERTIES COMPILE_OPTIONS -O2)
    add_link_options(-nostartfiles -T${PROJECT_SOURCE_DIR}/platforms/nrf52840/nrf52840.ld)
else()
    file(GLOB platform platforms/native/*.c)
    include_directories(SYSTEM ${OPENTHREAD_SOURCE}/third_party/mbedtls/repo/include)
    add_link_options(-shared -nostartfiles -Wl,--entry=native_entry,-Bsymbolic,--no-undefined,--gc-sections)
endif()

include_directories(SYSTEM ${OPENTHREAD_SOURCE}/include ${OPENTHREAD_SOURCE}/third_party/tcplp)
set(strict -Wall -Wextra -Wshadow -Wconversion -Werror)

include(schemes/schemes.cmake)
if(NOT DEVICE)
    add_compile_options(${strict})
    add_library(schemes STATIC)
    add_built_in_schemes(schemes)
    return()
endif()

include(openthread/configuration.cmake)

set(application application/none.c)
if(APPLICATION)
    string(REGEX REPLACE "[][*?]" "[\\0]" folder "${APPLICATION}")
    file(GLOB application "${folder}/[!.]*.c" "${folder}/[!.]*.cc" "${folder}/[!.]*.cpp")
    include_directories(application "${APPLICATION}")
    add_compile_options(-fmax-errors=5 -U_FORTIFY_SOURCE $<$<COMPILE_LANGUAGE:CXX>:-fno-threadsafe-statics>
        "-fmacro-prefix-map=${APPLICATION}/="
    )
    set(prelude -include${PROJECT_SOURCE_DIR}/application/prelude.h)
    if(DEFINES)
        list(APPEND prelude -include${DEFINES}/defines.h)
    endif()
    set_source_files_properties(${application} PROPERTIES COMPILE_OPTIONS "${prelude}")
    list(APPEND application application/printing.c application/runtime.cc)
endif()

# What a product would not have is an archive of its own, so that the image can tell its size.
file(GLOB measuring app/net_*.c app/sealing.c openthread/cli.c trace/*.c trace/*.cc workloads/*.c workloads/*/*.c)
file(GLOB thread app/*.c app/*/*.c app/*.cc mac/*.c memory/*.c openthread/*.c openthread/*.cc)
list(REMOVE_ITEM thread ${measuring})

if(NODE_ARCHIVES)
    # A user's application and schemes are linked with the archives that the built-in firmware's build left.
    set(node ${NODE_ARCHIVES}/libnode.a ${NODE_ARCHIVES}/libinstruments.a)
else()
    set(node node instruments)
    add_compile_options(${strict})
    if(CONFIG_CHANGES) # an option may leave some of our code unused
        add_compile_options(-Wno-error)
    endif()
    file(GLOB console console/*.c)
    file(GLOB base support/*.c mac/frame_loss.c)
    list(APPEND base ${platform})
    list(FILTER base EXCLUDE REGEX "native/(charged_.*|aes).c$") # the probe has no stack for these
    set(rest ${thread} ${platform})
    list(REMOVE_ITEM rest ${base})
    add_library(base OBJECT ${base})
    add_library(console OBJECT ${console})
    add_library(instruments STATIC ${measuring} $<TARGET_OBJECTS:console>)
    add_library(node STATIC ${rest} $<TARGET_OBJECTS:base>)
    stand_in_for(node ${SWITCHED_OFF})

    if(DEVICE STREQUAL ftd AND NOT CONFIG_CHANGES)
        add_executable(probe.elf probe/probe.c)
        target_link_libraries(probe.elf base console)
        if(NOT CMAKE_CROSSCOMPILING)
            # The MAC's other files come from the archive, as it needs them.
            add_executable(modem.elf modem/modem.c)
            target_link_libraries(modem.elf base console node instruments ${SHARED_LIBRARIES}/libmbedcrypto.a node)
        endif()
    endif()
endif()

add_executable(firmware.elf ${application})
link_schemes(firmware.elf)
file(GLOB libraries ${OPENTHREAD_LIBRARIES}/*.a ${SHARED_LIBRARIES}/*.a)
target_link_libraries(firmware.elf
    -Wl,--whole-archive ${node} ${BUILT_IN_SCHEMES}/libschemes.a -Wl,--no-whole-archive
    -Wl,--start-group ${libraries} -Wl,--end-group -lm
)

# The linker leads the calls of NAME to each function __wrap_NAME that we define.
foreach(source ${platform} ${thread} ${measuring})
    file(READ ${source} text)
    string(REGEX MATCHALL "__wrap_[A-Za-z0-9_]+" wrapped "${text}")
    list(TRANSFORM wrapped REPLACE "^__wrap_" "-Wl,--wrap=")
    target_link_options(firmware.elf PRIVATE ${wrapped})
endforeach()
set_target_properties(firmware.elf PROPERTIES LINKER_LANGUAGE CXX)
