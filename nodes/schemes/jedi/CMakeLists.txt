# The library `jedi`, for the chip or the host. Define BLST_SOURCE, add this folder, and link the target.
# It holds blst, under the Apache licence, so nothing that links ns-3 may link it.
enable_language(ASM)

function(add_jedi_library name)
    # Objects and not an archive, from which the linker would not take what overrides a weak function.
    add_library(${name} OBJECT EXCLUDE_FROM_ALL
        bytes.c encoding.c group.c pattern.c revocation.c sensor.c session.c wkdibe.c ${ARGN}
    )
    set_target_properties(${name} PROPERTIES C_STANDARD 23)
    target_include_directories(${name} PUBLIC ..)
    target_include_directories(${name} SYSTEM PUBLIC ${BLST_SOURCE}/bindings PRIVATE ${BLST_SOURCE}/src)
    target_compile_definitions(${name} PRIVATE __BLST_NO_CPUID__)
    target_compile_options(${name} PRIVATE
        -O2 -Wall -Wextra -Wshadow -Wconversion -Werror -ffile-prefix-map=${BLST_SOURCE}=blst
    )
endfunction()

if(CMAKE_CROSSCOMPILING)
    add_jedi_library(jedi cortex_m4/blst.c cortex_m4/field.S cortex_m4/composite.c)
    add_jedi_library(jedi_portable ${BLST_SOURCE}/src/server.c) # what the Cortex-M4 code is checked against
else()
    add_jedi_library(jedi ${BLST_SOURCE}/src/server.c ${BLST_SOURCE}/build/assembly.S)
endif()

# blst's warnings are not ours to mend. It reads limbs through several types.
set_source_files_properties(cortex_m4/blst.c ${BLST_SOURCE}/src/server.c
    PROPERTIES COMPILE_OPTIONS "-w;-fno-builtin;-fno-strict-aliasing"
)
