# add_subdirectory() this directory, and link against transcipher::transcipher.
cmake_minimum_required(VERSION 3.13)
project(transcipher LANGUAGES C ASM)

set(TC_PROFILE fast CACHE STRING "fast, or small for the least flash and RAM")
set_property(CACHE TC_PROFILE PROPERTY STRINGS fast small)
if(NOT TC_PROFILE MATCHES "^(fast|small)$")
  message(FATAL_ERROR "TC_PROFILE must be fast or small")
endif()

# A toolchain file often names the processor in CMAKE_C_FLAGS alone. The .S files go through the same
# compiler, and must see the same processor and macros as the C files that call them.
if(CMAKE_ASM_COMPILER STREQUAL CMAKE_C_COMPILER)
  set(CMAKE_ASM_FLAGS "${CMAKE_C_FLAGS} ${CMAKE_ASM_FLAGS}")
  if(NOT CMAKE_ASM_COMPILER_TARGET)
    set(CMAKE_ASM_COMPILER_TARGET "${CMAKE_C_COMPILER_TARGET}")
  endif()
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.c src/*.S)
add_library(transcipher STATIC ${sources})
add_library(transcipher::transcipher ALIAS transcipher)
target_include_directories(transcipher PUBLIC include)
target_compile_features(transcipher PUBLIC c_std_99)

# Public, because the sizes of key storage depend on the profile.
if(TC_PROFILE STREQUAL "small")
  target_compile_definitions(transcipher PUBLIC TC_PROFILE_SMALL)
endif()

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  # One section per function and constant, so that --gc-sections keeps only the schemes in use.
  target_compile_options(transcipher PRIVATE
    $<$<COMPILE_LANGUAGE:C>:-ffunction-sections -fdata-sections>
    $<$<COMPILE_LANGUAGE:ASM>:-Wa,--noexecstack>)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_C_FLAGS MATCHES "-O")
    target_compile_options(transcipher PRIVATE $<IF:$<STREQUAL:${TC_PROFILE},small>,-Os,-O2>)
  endif()
endif()
