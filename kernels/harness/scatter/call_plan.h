// The interface between the kernels of a scatter call and the host code that launches them.
// Compiles as both C and CUDA C++.
#pragma once

// A larger count is split into several calls, so that an update's position fits in 32 bits.
enum { CALL_MAX_COUNT = 1 << 30, CALL_MAX_PASSES = 8, CALL_STATIC_SHARED_BYTES = 1024 };

// The argument of every pass. The first five members are device addresses.
typedef struct {
    unsigned long long outAddress, indicesAddress, valuesAddress, resultsAddress, workspaceAddress;
    unsigned rowCount, count;
    unsigned maxSharedBytes; // the device's limit per block, less CALL_STATIC_SHARED_BYTES
} CallArguments;

// One kernel launch, of `blocksPerSm` blocks for each SM. The host skips a pass with no blocks.
typedef struct {
    char name[32];
    unsigned blockSize, blocksPerSm;
    // The dynamic shared memory is the smallest of CallArguments.maxSharedBytes, `sharedBytes` and,
    // unless it is 0, `sharedBytesPerRow` times the row count.
    unsigned sharedBytes, sharedBytesPerRow;
} CallPass;

typedef struct {
    // The workspace has workspaceBytes + rowCount * bytesPerRow + count * bytesPerUpdate bytes.
    unsigned workspaceBytes, bytesPerRow, bytesPerUpdate;
    unsigned maxRowCount;
    CallPass passes[CALL_MAX_PASSES];
} CallPlan;

#ifndef __CUDACC_RTC__
static inline size_t CallPlan_getWorkspaceBytes(const CallPlan *plan, size_t rowCount,
                                                size_t count) {
    return plan->workspaceBytes + rowCount * plan->bytesPerRow + count * plan->bytesPerUpdate;
}

static inline unsigned CallPass_getSharedBytes(const CallPass *pass,
                                               const CallArguments *arguments) {
    const size_t rowBytes = (size_t)pass->sharedBytesPerRow * arguments->rowCount;
    const unsigned limit = pass->sharedBytes < arguments->maxSharedBytes
                               ? pass->sharedBytes
                               : arguments->maxSharedBytes;
    return rowBytes && rowBytes < limit ? (unsigned)rowBytes : limit;
}
#endif
