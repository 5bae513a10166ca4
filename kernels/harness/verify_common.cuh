// Table access for the verification kernels, which run outside the timed region. They support every
// op, type and address pattern, so they are compiled only once.

__device__ unsigned mapDenseIndexToElement(const VerifyParams &params, unsigned denseIndex) {
    return params.offset + denseIndex / params.width * params.pitch + denseIndex % params.width;
}

__device__ unsigned mapElementToDenseIndex(const VerifyParams &params, unsigned element) {
    element -= params.offset;
    return element / params.pitch * params.width + element % params.pitch;
}

__device__ unsigned long long readComponent(const LaunchParams &launch, const VerifyParams &params,
                                            size_t component) {
    switch (Scalar_getBitWidth(params.operation.scalarType)) {
    case 16: return ((const unsigned short *)launch.table)[component];
    case 32: return ((const unsigned *)launch.table)[component];
    default: return ((const unsigned long long *)launch.table)[component];
    }
}

#define GRID_STRIDE_LOOP(i, params)                                                                \
    _Pragma("unroll 1") for (size_t i = (size_t)(params).rangeBegin + blockIdx.x * blockDim.x +    \
                                        threadIdx.x;                                               \
                             i < (params).rangeEnd; i += gridDim.x * blockDim.x)
