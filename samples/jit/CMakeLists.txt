# A program whose SQL is compiled when it runs.
#
#     cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/revenue

cmake_minimum_required(VERSION 3.22)
project(revenue C)

find_package(tqp REQUIRED)

add_executable(revenue main.c)
target_link_libraries(revenue PRIVATE tqp::tqp)

enable_testing()
add_test(NAME revenue COMMAND revenue)
set_tests_properties(revenue PROPERTIES PASS_REGULAR_EXPRESSION
  "^Lisbon +3 orders +215.50\nOslo +2 orders +105.25\nArrow: 3 columns, 2 rows\n$")
