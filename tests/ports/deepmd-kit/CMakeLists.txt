cmake_minimum_required(VERSION 3.24)
project(deepmd_ops CXX)
include(FrameworkOp)
find_package(OpenMP REQUIRED)

file(GLOB kernels source/lib/src/*.cc source/lib/src/*.cpp)
add_library(deepmd SHARED ${kernels})
target_include_directories(deepmd PUBLIC source/lib/include)
target_link_libraries(deepmd PUBLIC OpenMP::OpenMP_CXX)
if(FRAMEWORK_OP_WITH_CUDA)
  file(GLOB gpu_kernels source/lib/src/gpu/*.cu)
  target_sources(deepmd PRIVATE ${gpu_kernels})
endif()

file(GLOB ops source/op/tf/*.cc source/op/tf/optimizer/*.cc)
# The package does not build these.
list(FILTER ops EXCLUDE REGEX "_se_[ar]_grad.cc$")
set(gradients ${ops})
list(FILTER gradients INCLUDE REGEX "/((prod|soft)_[a-z_]*grad[a-z_]*|custom_op).cc$")
list(FILTER ops EXCLUDE REGEX "/(prod|soft)_[a-z_]*grad[a-z_]*.cc$")

add_framework_op(libdeepmd_op FRAMEWORK tensorflow SOURCES ${ops} LIBRARIES deepmd)
add_framework_op(libop_grads FRAMEWORK tensorflow SOURCES ${gradients} LIBRARIES deepmd)
