# Every file in unit/ is a program and every file in cli/ a bats suite: adding the file adds the test.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${support_sources})
target_include_directories(test-support PUBLIC .)
target_compile_definitions(test-support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test-support PUBLIC corehour-lib)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS unit_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit-${name} ${source})
  target_link_libraries(unit-${name} PRIVATE test-support)
  add_test(NAME unit/${name} COMMAND unit-${name})
endforeach()

add_executable(take-samples helpers/take-samples.c)
target_link_libraries(take-samples PRIVATE corehour-lib)

# Stand-ins and loads for the tests of `corehour job`. They are not what is tested, so no sanitizer goes in.
add_executable(load helpers/load.c)
add_library(nvidia-ml SHARED helpers/nvml.c)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1)
set_target_properties(load nvidia-ml PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
set(environment COREHOUR=$<TARGET_FILE:corehour> HELPERS=${CMAKE_CURRENT_BINARY_DIR})

# reader.c makes a target for each log format, and every other file in fuzz/ one of its own name.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
if(COREHOUR_FUZZ)
  add_custom_target(fuzzers)
  # Only clang objects to NULL + 0, which every loop over an empty array makes, and which C2y allows.
  target_compile_options(corehour-lib PUBLIC -fno-sanitize=pointer-overflow)
  foreach(format sacct sacct-aligned sacct-json jobcomp jobacct pbs gridengine lsf swf)
    add_executable(fuzz-${format} fuzz/reader.c)
    target_compile_definitions(fuzz-${format} PRIVATE FUZZED_FORMAT="${format}")
    target_link_libraries(fuzz-${format} PRIVATE test-support -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${format})
  endforeach()
  list(FILTER fuzz_sources EXCLUDE REGEX "/reader.c$")
  foreach(source IN LISTS fuzz_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz-${name} ${source})
    target_link_libraries(fuzz-${name} PRIVATE test-support -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
  endforeach()
  target_link_options(fuzz-schedulers PRIVATE -Wl,--wrap=tool_call,--wrap=tool_exists,--wrap=tool_says)
else()
  # Compiled in every build, so that it cannot rot.
  add_library(fuzz-reader OBJECT ${fuzz_sources})
  target_compile_definitions(fuzz-reader PRIVATE FUZZED_FORMAT="sacct")
  target_link_libraries(fuzz-reader PRIVATE test-support)
endif()

file(GLOB cli_suites CONFIGURE_DEPENDS cli/*.bats)
foreach(suite IN LISTS cli_suites)
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME cli/${name} COMMAND bats --print-output-on-failure ${suite})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
  file(STRINGS ${suite} runs_on_both REGEX "^#.* This suite runs on both engines")
  if(runs_on_both)
    add_test(NAME postgresql/${name}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/helpers/postgres run bats --print-output-on-failure ${suite})
    set_tests_properties(postgresql/${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
  endif()
endforeach()

# Those in lab/ start a real scheduler. They mostly wait, so one for each scheduler runs beside the other tests, from
# the start. The short ones that measure known loads get the machine to themselves. `system` is LAB_ROOT, or empty.
function(add_lab_test group suite system)
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME ${group}/${name} COMMAND bats --print-output-on-failure ${suite})
  set_tests_properties(${group}/${name} PROPERTIES ENVIRONMENT "${environment};LAB_ROOT=${system}" TIMEOUT 600
                       SKIP_REGULAR_EXPRESSION "# skip (a lab needs root|the packages need)")
  if(system)
    set_tests_properties(${group}/${name} PROPERTIES FIXTURES_REQUIRED debian-13)
  endif()
  string(REGEX MATCH "^[a-z]+" scheduler ${name})
  if(name MATCHES "^(gridengine|slurm_proc)$")
    set_tests_properties(${group}/${name} PROPERTIES RUN_SERIAL ON)
  else()
    set_tests_properties(${group}/${name} PROPERTIES RESOURCE_LOCK ${group}-${scheduler} COST 1000)
  endif()
endfunction()

set(debian_13 ${CMAKE_CURRENT_BINARY_DIR}/debian-13)
add_test(NAME make-debian-13 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lab/make-debian-13 ${debian_13})
set_tests_properties(make-debian-13 PROPERTIES FIXTURES_SETUP debian-13 COST 2000 TIMEOUT 900 SKIP_RETURN_CODE 77)

file(GLOB lab_suites CONFIGURE_DEPENDS lab/*.bats)
foreach(suite IN LISTS lab_suites)
  add_lab_test(lab ${suite} "")
  if(suite MATCHES "/slurm_[^/]*$")
    add_lab_test(lab-24.11 ${suite} ${debian_13})
  endif()
endforeach()

# A short soak, with the same work every time.
add_test(NAME soak/sqlite COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/soak/run $<TARGET_FILE:corehour> sqlite 20)
add_test(NAME soak/clocks COMMAND bats --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/soak/clocks.bats)
add_test(NAME soak/billing COMMAND bats --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/soak/billing.bats)
add_test(NAME postgresql/billing COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/helpers/postgres run
         bats --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/soak/billing.bats)
set_tests_properties(soak/sqlite soak/clocks soak/billing postgresql/billing PROPERTIES ENVIRONMENT "${environment};SOAK_SEED=1"
                     TIMEOUT 600 SKIP_RETURN_CODE 77)

foreach(name portable packages)
  add_test(NAME ${name} COMMAND bats --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/${name}.bats)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600
                       SKIP_REGULAR_EXPRESSION "# skip it needs")
endforeach()

file(GLOB web_suites CONFIGURE_DEPENDS web/*.test.mjs)
foreach(suite IN LISTS web_suites)
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME web/${name} COMMAND node ${suite})
  set_tests_properties(web/${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()
