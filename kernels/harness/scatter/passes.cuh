// Defines a kernel for each pass, and the plan from which the host launches them.

#ifndef FIRST_PASSES
#define FIRST_PASSES(PASS)
#define LAST_PASSES(PASS)
#endif
#ifndef WORKSPACE_SIZES
#define WORKSPACE_SIZES 0, 0, 0
#endif
#ifndef MAX_ROW_COUNT
#define MAX_ROW_COUNT (1U << 31)
#endif
#define ALL_PASSES(PASS) FIRST_PASSES(PASS) PASSES(PASS) LAST_PASSES(PASS)

#ifdef __CUDACC_RTC__
#define PASS_LINKAGE extern "C"
#else
#define PASS_LINKAGE
#endif

constexpr bool HAS_64_WARPS = ARCH < 75 || ARCH == 80 || ARCH == 90 || ARCH == 100 || ARCH == 103;
constexpr unsigned MAX_THREADS_PER_SM = HAS_64_WARPS ? 2048 : ARCH == 75 ? 1024 : 1536;

// From sm_90 on, a pass is launched while its predecessor in the stream still runs (programmatic
// dependent launch), and waits here until that has completed.
DEVICE_INLINE void waitForPreviousKernel() {
    if constexpr (ARCH >= 90)
        asm volatile("griddepcontrol.wait;" ::: "memory");
}

DEVICE_INLINE bool areArraysAligned(const CallArguments &call) {
    return (call.outAddress | call.valuesAddress | (HAS_NARROW_ROWS ? call.indicesAddress : 0)) %
               16 ==
           0;
}

// Each pass is inlined twice, so that `isAligned` is a constant in both copies.
#define DEFINE_KERNEL(name, blockSize, blocksPerSm, sharedBytes, sharedBytesPerRow)                \
    PASS_LINKAGE __global__ void __launch_bounds__(                                                \
        blockSize, MAX_OF(1, MIN_OF(blocksPerSm, MAX_THREADS_PER_SM / (blockSize))))               \
        scatter_##name(CallArguments arguments) {                                                  \
        waitForPreviousKernel();                                                                   \
        if (areArraysAligned(arguments))                                                           \
            name(Call{arguments, true});                                                           \
        else                                                                                       \
            name(Call{arguments, false});                                                          \
    }
ALL_PASSES(DEFINE_KERNEL)

constexpr unsigned WORKSPACE_TERMS[] = {WORKSPACE_SIZES};
#define DESCRIBE_PASS(name, ...) {"scatter_" #name, __VA_ARGS__},
#ifdef __CUDACC_RTC__
extern "C" __device__ // atomscope and the Python module read it from the loaded module
#endif
    const CallPlan SCATTER_PLAN = {WORKSPACE_TERMS[0] + DESTINATION_BYTES,
                                   WORKSPACE_TERMS[1] + DESTINATION_ROW_BYTES,
                                   WORKSPACE_TERMS[2],
                                   MAX_ROW_COUNT,
                                   {ALL_PASSES(DESCRIBE_PASS)}};
