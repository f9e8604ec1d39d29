cmake_minimum_required(VERSION 3.24)
project(rms_norm CXX)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(FrameworkOp)

add_framework_op(rms_norm FRAMEWORK paddle SOURCES rms_norm.cc CUDA_SOURCES rms_norm.cu)
