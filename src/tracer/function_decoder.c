#include "tracer/function_decoder.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "codegen/compiler.h"
#include "util/memory.h"

enum { MAX_CONCURRENT_PROCESSES = 8 };

static sem_t processSemaphore;

static void initializeSemaphore(void) {
    sem_init(&processSemaphore, 0, MAX_CONCURRENT_PROCESSES);
}

static char *disassembleFunction(const FunctionMessage *message, size_t messageSize, Error *error) {
    // The "a" variant of an architecture has a superset of its instructions.
    const ShortString selector =
        message->symbolIndex
            ? String_format("--cuda-function-index=%u", message->symbolIndex)
            : String_format("--binary=SM%u%s", message->arch, message->arch >= 90 ? "a" : "");
    return Compiler_disassemble(message + 1, messageSize - sizeof *message, selector.text, error);
}

static void *decodeFunction(void *argument) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initializeSemaphore);
    FunctionDecoder *decoder = argument;
    Error error;
    TEMP_FAILURE_RETRY(sem_wait(&processSemaphore));
    char *sass = disassembleFunction(decoder->message, decoder->messageSize, &error);
    sem_post(&processSemaphore);
    if (sass)
        decoder->instructions = AtomicDecoder_decode(sass);
    else
        Error_set(&decoder->error, error.kind, "%.*s", (int)strcspn(error.message, "\n"),
                  error.message);
    free(sass);
    free(decoder->message);
    return NULL;
}

FunctionDecoder *FunctionDecoder_start(FunctionMessage *message, size_t messageSize) {
    FunctionDecoder *decoder = Memory_allocZeroed(1, sizeof *decoder);
    decoder->message = message;
    decoder->messageSize = messageSize;
    decoder->isRunning = pthread_create(&decoder->thread, NULL, decodeFunction, decoder) == 0;
    if (!decoder->isRunning)
        decodeFunction(decoder);
    return decoder;
}

static void joinThread(FunctionDecoder *decoder) {
    if (decoder->isRunning)
        pthread_join(decoder->thread, NULL);
    decoder->isRunning = false;
}

const AtomicInstruction *FunctionDecoder_find(FunctionDecoder *decoder, uint32_t offset) {
    joinThread(decoder);
    return AtomicInstructionList_find(&decoder->instructions, offset);
}

void FunctionDecoder_free(FunctionDecoder *decoder) {
    joinThread(decoder);
    AtomicInstructionList_free(&decoder->instructions);
    free(decoder);
}
