# Sets `variable` to the processor that is being built for, as tqpc's --target spells it.
function(tqp_target_architecture variable)
  string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}" name)
  string(REGEX REPLACE "^(x86_64|amd64)$" x86-64 name "${name}")
  string(REGEX REPLACE "^arm64$" aarch64 name "${name}")
  set(${variable} "${name}" PARENT_SCOPE)
endfunction()
