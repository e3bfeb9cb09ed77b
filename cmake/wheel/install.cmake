# Run at installation: lays out the binaries in the package's folder, with a copy of each library
# that not every Linux system has.
#
# The loader takes any library that is already in the process for one with the same name. So each
# copy gets a name of its own: tqpc never runs on the user's pyarrow, nor that on tqpc's Arrow.

find_program(patchelf patchelf HINTS ${python_folder} REQUIRED)
set(package $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/tqpc)

file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${library} MODULES ${module} EXECUTABLES ${program}
  PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|tqp))\\.so"
  RESOLVED_DEPENDENCIES_VAR dependencies)

set(renamings --replace-needed ${soname} libtqp.so)
foreach(dependency ${dependencies})
  cmake_path(GET dependency FILENAME name)
  list(APPEND renamings --replace-needed ${name} tqpc-${name})
endforeach()

# Further arguments are for patchelf.
function(tqp_place binary name)
  execute_process(COMMAND ${strip} -o ${package}/${name} ${binary} COMMAND_ERROR_IS_FATAL ANY)
  foreach(change "${renamings}" "--force-rpath;--set-rpath;$ORIGIN;${ARGN}")
    execute_process(COMMAND ${patchelf} ${change} ${package}/${name} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()

tqp_place(${library} libtqp.so --set-soname libtqp.so)
tqp_place(${module} libtqp_formats_arrow.so)
tqp_place(${program} tqpc)
foreach(dependency ${dependencies})
  cmake_path(GET dependency FILENAME name)
  tqp_place(${dependency} tqpc-${name} --set-soname tqpc-${name})
  if(name MATCHES "^libarrow\\.")
    cmake_path(GET dependency PARENT_PATH folder)
    file(GLOB licences ${folder}-*.dist-info/licenses/*.txt)
    file(COPY ${licences} DESTINATION ${package}/licenses/arrow)
  endif()
endforeach()
