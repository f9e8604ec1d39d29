cmake_minimum_required(VERSION 3.24)
project(torch_linear_assignment CXX)
include(FrameworkOp)

add_framework_op(
  _backend
  FRAMEWORK torch
  PYTHON_MODULE
  CUDA_SOURCES src/torch_linear_assignment_cuda.cpp src/torch_linear_assignment_cuda_kernel.cu
)
if(NOT FRAMEWORK_OP_WITH_CUDA)
  target_sources(_backend PRIVATE src/torch_linear_assignment.cpp)
endif()
install(TARGETS _backend DESTINATION torch_linear_assignment)
