// The binary interface of the parts of NVIDIA's Compute Sanitizer API that the library uses, so
// that the build does not need its headers. Each struct declares only the leading members.
// tests/tracer/sanitizer_abi.sh compares this file with the headers, where they are installed.
#pragma once

#include <cuda.h>
#include <stdint.h>

typedef enum {
    TOOL_SUCCESS = 0,
    TOOL_ERROR_INVALID_DEVICE = 2,
    TOOL_ERROR_MAX_LIMIT_REACHED = 10,
    TOOL_ERROR_NOT_COMPATIBLE = 12,
    TOOL_ERROR_NOT_INITIALIZED = 13,
    TOOL_ERROR_NOT_SUPPORTED = 14,
} ToolResult;

// Callback domains, and the IDs within each.
enum {
    TOOL_CB_DOMAIN_DRIVER_API = 1,
    TOOL_CB_DOMAIN_RESOURCE = 3,
    TOOL_CB_DOMAIN_LAUNCH = 5,
    TOOL_CB_DOMAIN_GRAPHS = 10,

    TOOL_CBID_DRIVER_API_cuLaunchKernel = 307,
    TOOL_CBID_DRIVER_API_cuLaunchKernel_ptsz = 442,
    TOOL_CBID_DRIVER_API_cuLaunchCooperativeKernel = 477,
    TOOL_CBID_DRIVER_API_cuLaunchCooperativeKernel_ptsz = 478,
    TOOL_CBID_DRIVER_API_cuLaunchKernelEx = 652,
    TOOL_CBID_DRIVER_API_cuLaunchKernelEx_ptsz = 653,
    TOOL_CBID_DRIVER_API_cuGraphLaunch = 514,
    TOOL_CBID_DRIVER_API_cuGraphLaunch_ptsz = 515,
    TOOL_CBID_DRIVER_API_cuGraphInstantiate_v2 = 578,
    TOOL_CBID_DRIVER_API_cuGraphInstantiateWithFlags = 643,
    TOOL_CBID_DRIVER_API_cuGraphInstantiateWithParams = 656,
    TOOL_CBID_DRIVER_API_cuGraphInstantiateWithParams_ptsz = 657,
    TOOL_CBID_DRIVER_API_cuStreamBeginCapture_v2 = 539,
    TOOL_CBID_DRIVER_API_cuStreamBeginCapture_v2_ptsz = 540,
    TOOL_CBID_DRIVER_API_cuStreamBeginCaptureToGraph = 720,
    TOOL_CBID_DRIVER_API_cuStreamBeginCaptureToGraph_ptsz = 721,
    TOOL_CBID_DRIVER_API_cuStreamEndCapture = 497,
    TOOL_CBID_DRIVER_API_cuStreamEndCapture_ptsz = 498,

    TOOL_CBID_RESOURCE_CONTEXT_DESTROY_STARTING = 4,
    TOOL_CBID_RESOURCE_MODULE_LOADED = 9,
    TOOL_CBID_RESOURCE_MODULE_UNLOAD_STARTING = 10,
    TOOL_CBID_LAUNCH_BEGIN = 1,
    TOOL_CBID_GRAPHS_NODE_LAUNCH_BEGIN = 4,
};

// The instrumentation points.
enum {
    TOOL_INSTRUCTION_BLOCK_EXIT = 2,
    TOOL_INSTRUCTION_GLOBAL_MEMORY_ACCESS = 3,
    TOOL_INSTRUCTION_SHARED_MEMORY_ACCESS = 4,
    TOOL_INSTRUCTION_BARRIER = 6,
    TOOL_INSTRUCTION_REMOTE_SHARED_MEMORY_ACCESS = 17,
    TOOL_INSTRUCTION_ASYNC_REDUCTION = 27,
    TOOL_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL = 37,
    TOOL_INSTRUCTION_BULK_REDUCTION_SHARED_TO_SHARED = 38,
};

typedef struct {
    uint32_t isExit;
    const char *functionName;
    const void *functionParams, *functionReturnValue;
    const char *symbolName;
    CUcontext context;
} ToolApiCall;

// The functionParams of cuLaunchKernel and cuLaunchCooperativeKernel.
typedef struct {
    CUfunction f;
    uint32_t gridSize[3], blockSize[3], sharedMemBytes;
    CUstream hStream;
    void **kernelParams;
} ToolLaunchParams;

typedef struct {
    const CUlaunchConfig *config;
    CUfunction f;
    void **kernelParams;
} ToolLaunchExParams;

typedef struct {
    CUcontext context;
} ToolContextEvent;

typedef struct {
    CUcontext context;
    CUmodule module;
    size_t cubinSize;
    const char *pCubin;
} ToolModuleEvent;

typedef struct {
    CUcontext context;
    CUstream stream;
    void *hStream;
    CUmodule module;
    CUfunction function;
    const char *functionName;
    uint32_t gridSize[3], blockSize[3], clusterSize[3];
    uint64_t gridId;
    void *hLaunch;
} ToolLaunchEvent;

typedef struct {
    CUgraphExec graphExec;
    uint32_t launchId;
    CUgraphNode node;
    CUgraphNodeType nodeType;
    ToolLaunchEvent launchData; // if nodeType is CU_GRAPH_NODE_TYPE_KERNEL
} ToolGraphNodeEvent;

typedef void ToolCallback(void *userData, uint32_t domain, uint32_t id, const void *event);

// The library is loaded at run time: these declarations only provide the types.
#ifndef TOOL_OMIT_FUNCTIONS
ToolResult sanitizerGetResultString(ToolResult result, const char **text);
ToolResult sanitizerSubscribe(void **subscriber, ToolCallback *callback, void *userData);
ToolResult sanitizerEnableCallback(uint32_t enable, void *subscriber, uint32_t domain, uint32_t id);
ToolResult sanitizerAddPatches(const void *cubin, CUcontext context);
ToolResult sanitizerPatchInstructions(uint32_t point, CUmodule module, const char *callbackName);
ToolResult sanitizerPatchModule(CUmodule module);
ToolResult sanitizerUnpatchModule(CUmodule module);
ToolResult sanitizerGetFunctionPcAndSize(CUmodule module, const char *name, uint64_t *pc,
                                         uint64_t *size);
ToolResult sanitizerSetLaunchCallbackData(void *launch, CUfunction function, void *stream,
                                          const void *deviceData);
#endif
