# Stands in for the project when a wheel is made of a finished build, so that nothing is compiled.
cmake_minimum_required(VERSION 3.22)
project(tqpc_wheel NONE)

install(CODE "
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${CMAKE_COMMAND}\" --install \"${TQP_BUILD}\"
    --component wheel --prefix \"\${CMAKE_INSTALL_PREFIX}\")"
  COMPONENT wheel)
