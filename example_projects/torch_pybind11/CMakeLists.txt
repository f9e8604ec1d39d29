cmake_minimum_required(VERSION 3.24)
project(boxes CXX)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(FrameworkOp)

add_framework_op(boxes FRAMEWORK torch PYTHON_MODULE SOURCES boxes.cpp)
