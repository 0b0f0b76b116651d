# The host itself. The image is mapped once for each node, so its code may not depend on where it lies.
set(CMAKE_C_COMPILER gcc)
set(CMAKE_CXX_COMPILER g++)

# `char` is unsigned on Arm.
set(code "-O2 -fPIC -fno-plt -fvisibility=hidden -funsigned-char -ffunction-sections -fdata-sections")
set(CMAKE_C_FLAGS_INIT "${code}")
set(CMAKE_CXX_FLAGS_INIT "${code} -fno-exceptions -fno-rtti -fno-threadsafe-statics")
