# The nRF52840's Cortex-M4. Soft float keeps the FPU off, so interrupts never stack its registers.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)

set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_ASM_COMPILER arm-none-eabi-gcc)

# CMake's trial programs have no start-up code to link against.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

set(core "-mcpu=cortex-m4 -mthumb -mfloat-abi=soft")
set(code "${core} --specs=nano.specs -ffunction-sections -fdata-sections")
set(CMAKE_ASM_FLAGS_INIT "${core}")
set(CMAKE_C_FLAGS_INIT "${code}")
set(CMAKE_CXX_FLAGS_INIT "${code} -fno-exceptions -fno-rtti")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--gc-sections")
