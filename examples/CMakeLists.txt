function(add_example name)
  add_executable(${name} ${name}.c)
  cairn_warnings(${name})
  target_compile_definitions(${name} PRIVATE _POSIX_C_SOURCE=200809L)
  target_link_libraries(${name} PRIVATE cairn m ${ARGN})
endfunction()

add_example(minimal)
add_example(heat)
# Fused multiply-adds could differ between a loop's vector body and its tail, and so between splits.
target_compile_options(heat PRIVATE -ffp-contract=off)

if(SODIUM_FOUND)
  add_example(encrypt PkgConfig::SODIUM)
else()
  message(STATUS "libsodium was not found, so the encryption example is left out")
endif()
