# Enables CUDA with the compiler that buildfix chose. CMake allows that only outside a function.

_framework_op_get(FRAMEWORK_OP_WITH_CUDA _FRAMEWORK_OP_WITH_CUDA)
_framework_op_get(_framework_op_nvcc _FRAMEWORK_OP_NVCC)

if(_framework_op_nvcc AND NOT CMAKE_CUDA_COMPILER_LOADED AND NOT CMAKE_CURRENT_FUNCTION)
  set(CMAKE_CUDA_COMPILER "${_framework_op_nvcc}")
  if(DEFINED CACHE{CMAKE_CUDA_COMPILER})
    # Were the two to differ, CMake would wipe the cache.
    set_property(CACHE CMAKE_CUDA_COMPILER PROPERTY VALUE "${CMAKE_CUDA_COMPILER}")
  endif()
  _framework_op_get(CMAKE_CUDA_HOST_COMPILER _FRAMEWORK_OP_NVCC_HOST)

  # Detection would reject the user's spellings, such as 9.0+PTX, and is quickest with one.
  set(_framework_op_architectures "${CMAKE_CUDA_ARCHITECTURES}")
  _framework_op_get(CMAKE_CUDA_ARCHITECTURES _FRAMEWORK_OP_NVCC_ARCHITECTURE)
  # PyPI's nvcc looks for its libraries in lib64, and has them in lib.
  set(_framework_op_flags "$ENV{NVCC_APPEND_FLAGS}")
  _framework_op_get(_framework_op_libraries _FRAMEWORK_OP_NVCC_LIBRARIES)
  set(ENV{NVCC_APPEND_FLAGS} "${_framework_op_flags} -L\"${_framework_op_libraries}\"")

  enable_language(CUDA)

  set(ENV{NVCC_APPEND_FLAGS} "${_framework_op_flags}")
  unset(CMAKE_CUDA_ARCHITECTURES)
  if(NOT _framework_op_architectures STREQUAL "")
    set(CMAKE_CUDA_ARCHITECTURES "${_framework_op_architectures}")
  endif()
  unset(_framework_op_architectures)
  unset(_framework_op_flags)
  unset(_framework_op_libraries)
endif()
unset(_framework_op_nvcc)

# FindCUDAToolkit would miss a wheel's runtime, which has only its versioned name.
_framework_op_get(CUDA_CUDART _FRAMEWORK_OP_CUDART)
_framework_op_get(CUDA_cudart_LIBRARY _FRAMEWORK_OP_CUDART)

# CMake before 3.25.2 does not know that nvcc has C++20.
if(
  CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12
  AND NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION
)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
