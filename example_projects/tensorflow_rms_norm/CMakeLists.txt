cmake_minimum_required(VERSION 3.24)
project(rms_norm CXX)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(FrameworkOp)

add_framework_op(rms_norm FRAMEWORK tensorflow SOURCES rms_norm.cc)

# New releases deprecate the error helpers that old ones need.
target_compile_options(rms_norm PRIVATE -Wno-deprecated-declarations)
