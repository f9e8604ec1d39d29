"""Finding CUDA toolkits, their libraries, a host compiler and the driver."""
