cmake_minimum_required(VERSION 3.24)
project(swiglu CXX)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(FrameworkOp)

add_framework_op(swiglu FRAMEWORK torch STABLE_ABI 2.10 SOURCES swiglu.cpp)
