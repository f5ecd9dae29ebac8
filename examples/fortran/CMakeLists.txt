add_executable(wave wave.f90)
cairn_fortran_warnings(wave)
target_link_libraries(wave PRIVATE cairn::fortran)
# Fused multiply-adds could differ between a loop's vector body and its tail, and so between splits.
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  target_compile_options(wave PRIVATE -ffp-contract=off)
endif()
