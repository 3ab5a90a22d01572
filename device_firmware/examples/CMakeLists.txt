cmake_minimum_required(VERSION 3.13)
project(transcipher_examples LANGUAGES C)

add_subdirectory(.. transcipher)

foreach(example compact encrypt stream tag)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE transcipher::transcipher)
endforeach()
