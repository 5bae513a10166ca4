// Runs nvdisasm on one function of the traced program, in a thread, while the program continues.
#pragma once

#include <pthread.h>

#include "tracer/atomic_decoder.h"
#include "util/error.h"

typedef struct {
    FunctionMessage *message;
    size_t messageSize;
    pthread_t thread;
    bool isRunning;
    AtomicInstructionList instructions;
    Error error; // of kind ERROR_NONE on success
} FunctionDecoder;

// Takes ownership of `message`, the content of a MESSAGE_FUNCTION.
FunctionDecoder *FunctionDecoder_start(FunctionMessage *message, size_t messageSize);

// Waits for the thread, and then as AtomicInstructionList_find.
const AtomicInstruction *FunctionDecoder_find(FunctionDecoder *decoder, uint32_t offset);
void FunctionDecoder_free(FunctionDecoder *decoder);
