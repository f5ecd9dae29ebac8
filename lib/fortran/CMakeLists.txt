# Descriptors are the Fortran compiler's own, and so is their header. It is copied because the
# headers beside it would hide those of another C compiler, or of clang-tidy.
configure_file(${CAIRN_FORTRAN_BINDING_HEADER} compiler/ISO_Fortran_binding.h COPYONLY)

add_library(cairn_fortran_shim OBJECT add.c arguments.c queries.c rows.c)
cairn_warnings(cairn_fortran_shim)
target_include_directories(cairn_fortran_shim INTERFACE .)
target_include_directories(cairn_fortran_shim SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/compiler)
target_link_libraries(cairn_fortran_shim PRIVATE cairn)
set_target_properties(cairn_fortran_shim PROPERTIES POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden)

set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
add_library(cairn_fortran SHARED cairn.F90 cairn_c.f90 $<TARGET_OBJECTS:cairn_fortran_shim>)
add_library(cairn::fortran ALIAS cairn_fortran)
cairn_fortran_warnings(cairn_fortran)
target_include_directories(cairn_fortran INTERFACE ${modules})
target_link_libraries(cairn_fortran PRIVATE cairn PUBLIC MPI::MPI_Fortran)
set_target_properties(cairn_fortran PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      Fortran_MODULE_DIRECTORY ${modules})

# A module file suits one compiler and one machine, so it lies with the libraries.
set(module_folder cairn/fortran)
configure_file(cairn-fortran.pc.in cairn-fortran.pc @ONLY)
install(TARGETS cairn_fortran)
install(DIRECTORY ${modules}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/${module_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cairn-fortran.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
