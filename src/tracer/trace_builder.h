// Converts what the injected library sends into the launches, sites and omissions of a Trace.
#pragma once

#include "trace/trace.h"
#include "tracer/function_decoder.h"

typedef struct {
    Trace trace;
    size_t launchCapacity, siteCapacity, omissionCapacity;
} TraceBuilder;

// The content of a MESSAGE_LAUNCH, and what is known about it from other messages.
typedef struct {
    const LaunchMessage *message;
    FunctionDecoder *const *functions; // indexed by InstructionId.functionIndex
    pid_t processId;
    DurationMessage duration;
} ReceivedLaunch;

// Whether the parts of `message` add up to `messageSize`, and every index in it is valid.
bool LaunchMessage_isValid(const LaunchMessage *message, size_t messageSize, size_t functionCount);

// Adds a site for each group of equivalent instructions that ran, and the launch if there is any.
void TraceBuilder_addLaunch(TraceBuilder *builder, const ReceivedLaunch *launch);

// The subject is the kernel `symbolName`, or the process if that is empty. Adds `count` to an
// existing omission of the same subject and reason.
void TraceBuilder_addOmission(TraceBuilder *builder, const char *symbolName, pid_t processId,
                              const char *reason, uint64_t count);
