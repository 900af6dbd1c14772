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

file(GLOB cli_suites CONFIGURE_DEPENDS cli/*.bats)
foreach(suite IN LISTS cli_suites)
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME cli/${name} COMMAND bats --print-output-on-failure ${suite})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT COREHOUR=$<TARGET_FILE:corehour> TIMEOUT 600)
endforeach()
