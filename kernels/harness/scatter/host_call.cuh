} // namespace

// Combines `count` updates into `out`, which has `rowCount` rows, asynchronously on `stream`. All
// arrays are in device memory. An index outside [0, rowCount) is skipped.
//
// If `workspace` is null, only stores its required size in `*workspaceBytes`. Otherwise `workspace`
// must be 16-byte aligned and have `*workspaceBytes` bytes. Its contents are arbitrary, and
// concurrent calls need separate workspaces. The call neither allocates nor synchronizes.
extern "C" cudaError_t SCATTER_FUNCTION(void *out, size_t rowCount, const void *indices,
                                        const void *values, size_t count,
#if KERNEL_RETURNS_OLD
                                        void *results, // the return values; may be null
#endif
                                        void *workspace, size_t *workspaceBytes,
                                        cudaStream_t stream) {
    using namespace scatter_call;
#define LIST_KERNEL(name, ...) (const void *)scatter_##name,
    static const void *const kernels[] = {ALL_PASSES(LIST_KERNEL)};
    const size_t maxCount = MIN_OF(count, (size_t)CALL_MAX_COUNT);
    if (!workspaceBytes || rowCount > SCATTER_PLAN.maxRowCount)
        return cudaErrorInvalidValue;
    const size_t requiredBytes = CallPlan_getWorkspaceBytes(&SCATTER_PLAN, rowCount, maxCount);
    if (!workspace) {
        *workspaceBytes = MAX_OF(requiredBytes, 16); // an allocation of 0 bytes may be null
        return cudaSuccess;
    }
    if (*workspaceBytes < requiredBytes || (size_t)workspace % 16)
        return cudaErrorInvalidValue;
    if (!count || !rowCount)
        return cudaSuccess;
    if (!out || !indices || (LOADS_VALUES && !values))
        return cudaErrorInvalidValue;

#define RETURN_IF_FAILED(call)                                                                     \
    if (const cudaError_t error = call)                                                            \
    return error
    int device, smCount, maxSharedBytes;
    cudaFuncAttributes attributes;
    RETURN_IF_FAILED(cudaGetDevice(&device));
    RETURN_IF_FAILED(cudaDeviceGetAttribute(&smCount, cudaDevAttrMultiProcessorCount, device));
    RETURN_IF_FAILED(
        cudaDeviceGetAttribute(&maxSharedBytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    RETURN_IF_FAILED(cudaFuncGetAttributes(&attributes, kernels[0]));
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;

    for (size_t first = 0; first < count; first += CALL_MAX_COUNT) {
        CallArguments arguments = {};
        arguments.outAddress = (size_t)out;
        arguments.indicesAddress = (size_t)((const INDEX_TYPE *)indices + first);
#if HAS_VALUES
        arguments.valuesAddress = (size_t)((const Value *)values + first * WIDTH);
#endif
#if KERNEL_RETURNS_OLD
        arguments.resultsAddress = results ? (size_t)((Value *)results + first * WIDTH) : 0;
#endif
        arguments.workspaceAddress = (size_t)workspace;
        arguments.rowCount = (unsigned)rowCount;
        arguments.count = (unsigned)MIN_OF(count - first, maxCount);
        arguments.maxSharedBytes = maxSharedBytes - CALL_STATIC_SHARED_BYTES;
        for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
            const CallPass &pass = SCATTER_PLAN.passes[i];
            if (!pass.blocksPerSm)
                continue;
            // Only code that was compiled for sm_90 or later waits for the previous kernel.
            const cudaLaunchConfig_t config = {smCount * pass.blocksPerSm,
                                               pass.blockSize,
                                               CallPass_getSharedBytes(&pass, &arguments),
                                               stream,
                                               &overlap,
                                               attributes.ptxVersion >= 90};
            void *parameters[] = {&arguments};
            if (pass.sharedBytes)
                RETURN_IF_FAILED(
                    cudaFuncSetAttribute(kernels[i], cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         MIN_OF(pass.sharedBytes, arguments.maxSharedBytes)));
            RETURN_IF_FAILED(cudaLaunchKernelExC(&config, kernels[i], parameters));
        }
    }
    return cudaSuccess;
}
