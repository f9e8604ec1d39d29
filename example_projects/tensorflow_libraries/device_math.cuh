// Device functions that another file calls, which takes a device link.

#pragma once

__device__ float Silu(float x, bool slope);
__device__ float Mish(float x, bool slope);
