// Records one launch: instruments its module, and afterwards sends the requests to the tracer and
// removes the instrumentation, so that later launches run at full speed.
#pragma once

#include "tracer/injection/context.h"
#include "tracer/injection/registry.h"

typedef struct {
    Context *context;
    KernelHandle target;
    LaunchMessage message;
    InstructionId *instructionIds;
    RecorderInstruction *instructions;
    Recorder recorder;
    Recorder *deviceRecorder; // the callbacks' argument; the start of the one device allocation
} Recording;

// The caller of these functions holds the context's lock, and is not in a callback during which the
// driver holds one. Call the other two only after Recording_begin succeeds.
bool Recording_begin(Recording *recording, Context *context, KernelHandle target, LaunchShape shape,
                     Error *error);

// Waits for the kernel. Sets `launchIndex` to the index of the MESSAGE_LAUNCH.
bool Recording_send(Recording *recording, uint32_t *launchIndex, Error *error);
void Recording_end(Recording *recording);
