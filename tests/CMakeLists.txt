pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

include(unit.cmake OPTIONAL)
