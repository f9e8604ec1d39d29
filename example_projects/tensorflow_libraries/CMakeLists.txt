cmake_minimum_required(VERSION 3.24)
project(activations CXX)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(FrameworkOp)

# Plain C++ that passes std::string around. It gets the ABI that TensorFlow was built with.
add_library(catalog STATIC catalog.cc)

# Nothing refers to the kernels but their own registration, and they are linked all the same.
add_library(kernels STATIC kernels.cc)
target_link_libraries(kernels PRIVATE catalog FrameworkOp::tensorflow)
target_compile_options(kernels PRIVATE -Wno-deprecated-declarations)

add_library(definitions OBJECT definitions.cc)
target_link_libraries(definitions PRIVATE FrameworkOp::tensorflow)

add_framework_op(activations FRAMEWORK tensorflow LIBRARIES definitions kernels)
