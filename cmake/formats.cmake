# The module that reads files, built against the system's Apache Arrow if that is
# recent enough, or else against the headers and libraries in the pyarrow wheel.

set(TQP_ARROW_OLDEST 25)

function(tqp_use_pyarrow target)
  if(NOT Python3_EXECUTABLE)
    set(Python3_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  endif()
  execute_process(
    COMMAND ${Python3_EXECUTABLE} -c
      "import pyarrow as a; print(a.__version__, a.get_include(), a.__path__[0], sep=';')"
    OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  list(POP_FRONT found version headers folder)
  if(NOT version OR version VERSION_LESS TQP_ARROW_OLDEST)
    message(FATAL_ERROR
      "Apache Arrow ${TQP_ARROW_OLDEST} or later was found neither on the system nor as pyarrow "
      "in ${Python3_EXECUTABLE}. Run ./dev build, or install Arrow C++ with Parquet, or pass "
      "-DPython3_EXECUTABLE= a Python that has pyarrow.")
  endif()
  # The wheel's libraries carry a version in their names, and have no links without one.
  file(GLOB libraries ${folder}/libarrow.so.* ${folder}/libparquet.so.*)
  target_include_directories(${target} SYSTEM PRIVATE ${headers})
  target_link_libraries(${target} PRIVATE ${libraries})
endfunction()

find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
file(GLOB module_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/formats/arrow/*.cpp)
add_library(tqp_formats_arrow MODULE ${module_sources})
set(module_exports ${PROJECT_SOURCE_DIR}/formats/arrow/exports.map)
set_target_properties(tqp_formats_arrow PROPERTIES
  CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF
  LINK_DEPENDS ${module_exports})
target_link_options(tqp_formats_arrow PRIVATE LINKER:--version-script=${module_exports})
target_link_libraries(tqp_formats_arrow PRIVATE tqp_support ${UTF8PROC_LIBRARY} Threads::Threads)
# The loops that decode pages rely on the vectoriser.
target_compile_options(tqp_formats_arrow PRIVATE -ftree-vectorize)
if(TQP_SANITIZE)
  # This check needs the sanitizer's C++ runtime, which the C programs that load the module lack.
  target_compile_options(tqp_formats_arrow PRIVATE -fno-sanitize=vptr)
endif()

find_package(Parquet CONFIG QUIET)
if(Parquet_FOUND AND Parquet_VERSION VERSION_GREATER_EQUAL TQP_ARROW_OLDEST)
  target_link_libraries(tqp_formats_arrow PRIVATE Parquet::parquet_shared)
else()
  tqp_use_pyarrow(tqp_formats_arrow)
endif()

target_link_libraries(tqp_formats PUBLIC ${CMAKE_DL_LIBS})
