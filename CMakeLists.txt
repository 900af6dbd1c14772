cmake_minimum_required(VERSION 3.16)
project(corehour VERSION 0.1.0 LANGUAGES C)

option(COREHOUR_WERROR "Treat warnings as errors" OFF)
option(COREHOUR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(COREHOUR_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(COREHOUR_TESTS "Build the tests" OFF)
option(COREHOUR_PRECOMPILE "Compile GLib's headers only once (clang-tidy cannot use such a build)" OFF)
option(COREHOUR_STATIC_LIBRARIES "Link the program's libraries statically, as the packages do" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set_property(GLOBAL PROPERTY RULE_MESSAGES OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0>=2.56 sqlite3>=3.26 jansson libarchive
                  libevent libzstd>=1.4 ncursesw)
# These are opened with dlopen() when they are needed, so the build takes only their headers.
pkg_check_modules(OPTIONAL_LIBRARIES REQUIRED libcurl libpq munge)

add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-missing-field-initializers)
# A set of fields (model/fields.h) may outgrow a register. No other program calls our functions, so that is harmless.
add_compile_options(-Wno-psabi)
# GLib's API level is pinned to the version in RHEL 8.
add_compile_definitions(_GNU_SOURCE COREHOUR_VERSION="${PROJECT_VERSION}"
                        GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56)
if(COREHOUR_WERROR)
  add_compile_options(-Werror)
endif()
if(COREHOUR_SANITIZE OR COREHOUR_FUZZ)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(COREHOUR_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Everything but main() is one library, so that tests link the code that ships.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/cli/main.c)
add_library(corehour-lib STATIC ${sources})
target_include_directories(corehour-lib PUBLIC src)
target_link_libraries(corehour-lib PUBLIC PkgConfig::LIBRARIES Threads::Threads m ${CMAKE_DL_LIBS})
target_include_directories(corehour-lib SYSTEM PUBLIC ${OPTIONAL_LIBRARIES_INCLUDE_DIRS})
if(COREHOUR_PRECOMPILE)
  target_precompile_headers(corehour-lib PRIVATE <glib.h>)
endif()

# These files are compiled into the program, for src/base/embedded.h. Editors' hidden and backup files are not.
file(GLOB_RECURSE embedded_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} web/* src/*.sql src/*.txt)
list(FILTER embedded_files EXCLUDE REGEX "/[.#]|~$")
foreach(path IN LISTS embedded_files)
  string(MAKE_C_IDENTIFIER "embedded_${path}" name)
  string(APPEND embedded_list " \\\n    F(${name}, \"${path}\")")
endforeach()
configure_file(src/base/embedded.c.in embedded.c @ONLY)
list(TRANSFORM embedded_files PREPEND ${PROJECT_SOURCE_DIR}/)
set_source_files_properties(${PROJECT_BINARY_DIR}/embedded.c PROPERTIES OBJECT_DEPENDS "${embedded_files}")
target_sources(corehour-lib PRIVATE ${PROJECT_BINARY_DIR}/embedded.c)

add_executable(corehour src/cli/main.c)
target_link_libraries(corehour PRIVATE corehour-lib)
if(COREHOUR_STATIC_LIBRARIES)
  # Loading shared libraries is half the time of a small command, and the tests run tens of thousands.
  file(STRINGS scripts/static-libraries.txt archives REGEX "^[^#]")
  list(TRANSFORM archives REPLACE ".+" "-l:lib\\0.a")
  target_link_libraries(corehour PRIVATE ${archives} -Wl,--as-needed)
endif()
include(packaging/install.cmake)

add_executable(simulated-agents EXCLUDE_FROM_ALL bench/simulated_agents.c)
target_link_libraries(simulated-agents PRIVATE corehour-lib)

if(COREHOUR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
