// Compiles kernels/tracer/ for the GPUs of the traced program.
#pragma once

#include "tracer/protocol.h"

// Returns the reply to `message`, which stays valid and is compiled only once. Thread-safe.
const CompileReply *DeviceCode_get(const CompileMessage *message);

static inline size_t CompileReply_getSize(const CompileReply *reply) {
    return sizeof *reply + reply->patchSize + reply->timingSize;
}
