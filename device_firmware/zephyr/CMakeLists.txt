# The library in a Zephyr build, which supplies the compiler's flags. ../CMakeLists.txt is for others.
if(CONFIG_TRANSCIPHER)
  get_filename_component(firmware "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
  file(GLOB sources CONFIGURE_DEPENDS "${firmware}/src/*.c" "${firmware}/src/*.S")

  zephyr_library_named(transcipher)
  zephyr_library_sources(${sources})
  zephyr_include_directories("${firmware}/include")

  # For the application too, because the sizes of key storage depend on the profile.
  if(CONFIG_TRANSCIPHER_PROFILE_SMALL)
    zephyr_compile_definitions(TC_PROFILE_SMALL)
  endif()
  if(CONFIG_TRANSCIPHER_PORTABLE)
    zephyr_library_compile_definitions(TC_PORTABLE)
  endif()

  # On x86, a thread may not be allowed to use the vector registers.
  zephyr_library_compile_definitions(TC_NO_AESNI)
endif()
