#include "tracer/injection/timing.h"

#include <math.h>

// The difference of two intervals varies by about this much, and can be negative.
static const double MIN_DURATION_US = 0.25;

static void launchOneThread(CUfunction kernel, CUstream stream, void **arguments) {
    nvidia.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

// The stream runs waitForHost, then the kernel and doNothing, each between a pair of events.
void Timing_begin(Context *context, CUstream stream) {
    uint32_t expectedValue = *context->hostFlag + 1;
    launchOneThread(context->waitForHost, stream,
                    (void *[]){(void *)&context->hostFlag, &expectedValue});
    nvidia.cuEventRecord(context->events[0], stream);
}

double Timing_end(Context *context, CUstream stream) {
    const CUevent *events = context->events;
    nvidia.cuEventRecord(events[1], stream);
    nvidia.cuEventRecord(events[2], stream);
    launchOneThread(context->doNothing, stream, NULL);
    const CUresult status = nvidia.cuEventRecord(events[3], stream);
    ++*context->hostFlag;
    float totalMs, overheadMs;
    if (status != CUDA_SUCCESS || nvidia.cuEventSynchronize(events[3]) != CUDA_SUCCESS ||
        nvidia.getElapsedMs(&totalMs, events[0], events[1]) != CUDA_SUCCESS ||
        nvidia.getElapsedMs(&overheadMs, events[2], events[3]) != CUDA_SUCCESS)
        return NAN;
    const double durationUs = 1000 * (double)(totalMs - overheadMs);
    return durationUs > MIN_DURATION_US ? durationUs : MIN_DURATION_US;
}
