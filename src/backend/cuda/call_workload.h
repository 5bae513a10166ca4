// The inputs of a scatter call on the GPU, and the references for its output. Both remain in the
// GPU's buffers, so that every kernel of a ranking reuses them.
#pragma once

#include "backend/cuda/module_cache.h"
#include "kernels/harness/scatter/call_plan.h"
#include "kernels/harness/scatter/workload_params.h"

// The number of element updates in a call with generated addresses and no --updates.
enum { CALL_DEFAULT_UPDATE_COUNT = 1 << 24 };

typedef struct {
    Gpu *gpu;
    const MeasureRequest *request;
    Point point;            // with `indexbits` resolved
    const Indices *indices; // NULL for generated addresses
    uint32_t count, rowCount;
    uint32_t scalarBytes;
    CUmodule module;
    CallWorkloadParams params;
    CallArguments arguments; // of a call with all `count` updates
} CallWorkload;

// Computes the workload's size, and uses no GPU memory. `indices` are those of MeasureOptions.
// Fails with ERROR_UNSUPPORTED.
bool CallWorkload_init(CallWorkload *workload, Gpu *gpu, const Point *point, const Indices *indices,
                       Error *error);

// Allocates the buffers, writes the indices, and selects CALL_DATA_RANDOM. `hasResults` adds an
// array for return values.
bool CallWorkload_load(CallWorkload *workload, const MeasureRequest *request, size_t workspaceBytes,
                       bool hasResults, Error *error);

// Returns a function of kernels/harness/scatter/workload.cu.
CUfunction CallWorkload_getFunction(const CallWorkload *workload, const char *name);

// Writes the values of `data`, and resets the table.
void CallWorkload_selectData(CallWorkload *workload, CallData data);
void CallWorkload_resetTable(const CallWorkload *workload);

// Compares the table with the result of one call with the first `count` updates.
bool CallWorkload_compareTable(CallWorkload *workload, uint32_t count, CallTotals *totals);
