# The core needs MPI, zstd, hwloc and xxHash. All else is optional.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4.0)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8.0)
pkg_check_modules(SODIUM IMPORTED_TARGET libsodium)
if(CAIRN_WITH_LIBURING)
  pkg_check_modules(URING IMPORTED_TARGET liburing)
endif()
