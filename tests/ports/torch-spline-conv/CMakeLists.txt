cmake_minimum_required(VERSION 3.24)
project(torch_spline_conv CXX)
include(FrameworkOp)

include_directories(csrc)
set(device cpu)
if(FRAMEWORK_OP_WITH_CUDA)
  set(device cuda)
  add_compile_definitions(WITH_CUDA)
  link_libraries(CUDA::cudart)
endif()

add_framework_op(_version_${device} FRAMEWORK torch SOURCES csrc/version.cpp)
foreach(name basis weighting)
  add_framework_op(
    _${name}_${device}
    FRAMEWORK torch
    SOURCES csrc/${name}.cpp csrc/cpu/${name}_cpu.cpp
    CUDA_SOURCES csrc/cuda/${name}_cuda.cu
  )
endforeach()
install(
  TARGETS _version_${device} _basis_${device} _weighting_${device}
  DESTINATION torch_spline_conv
)
