// A test double of the CUDA driver and the Compute Sanitizer API, in one library, for the tests of
// the injected library. It executes no device code. In an instrumented launch, each block executes
// each atomic instruction once, with 32 lanes on consecutive words. A kernel has one parameter: its
// duration in microseconds.
//
// FAKE_TOOL_FAULT="FUNCTION RESULT"  makes a function of the Compute Sanitizer API fail.
// FAKE_FREE_MIB                      limits the size of an allocation.
// FAKE_NO_FUNCTION_NAME              makes cuFuncGetName fail, as if the driver lacked it.
#pragma once

#include <cuda.h>

enum { FAKE_CONTEXT_COUNT = 3 };

// Sets the context of the calling thread, which is initially 0.
void FakeGpu_setContext(unsigned index);

// Raises the callback of a kernel node of a graph.
void FakeGpu_launchGraphNode(CUfunction function);

// Raises the callbacks of the beginning or the end of a stream capture.
void FakeGpu_setCapturing(CUstream stream, int isCapturing);

// The number of launches that ran with instrumentation.
unsigned FakeGpu_countInstrumentedLaunches(void);
