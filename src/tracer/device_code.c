#include "tracer/device_code.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/compiler.h"
#include "codegen/kernel_source.h"
#include "util/memory.h"

enum { CUBIN_ALIGNMENT = 16 };

typedef struct CacheEntry {
    struct CacheEntry *next;
    uint32_t arch;
    CompileReply *reply;
} CacheEntry;

static bool compileSources(const CompileMessage *message, CompileOutput *patch,
                           CompileOutput *timing, Error *error) {
    if (!Compiler_open(message->arch, message->driverVersion, error))
        return false;
    char *patchSource;
    if (asprintf(&patchSource, "%s%s", KernelSource_findEmbedded("tracer/recorder.h"),
                 KernelSource_findEmbedded("tracer/patch.cu")) < 0)
        return FAIL(error, ERROR_FAILED, "out of memory");
    const bool ok = Compiler_compileToolsPatch(patch, patchSource, message->arch) &&
                    Compiler_compile(timing, KernelSource_findEmbedded("tracer/timing.cu"),
                                     (CompileTarget){.arch = message->arch, .maxWarpsPerSm = 32});
    free(patchSource);
    return ok || FAIL(error, ERROR_FAILED, "NVRTC cannot compile the instrumentation: %s",
                      patch->log ? patch->log : timing->log);
}

static CompileReply *createReply(const CompileMessage *message) {
    CompileOutput patch = {0}, timing = {0};
    Error error;
    const bool ok = compileSources(message, &patch, &timing, &error);
    const size_t patchSize = patch.cubinSize + -patch.cubinSize % CUBIN_ALIGNMENT;
    CompileReply *reply = Memory_allocZeroed(sizeof *reply + patchSize + timing.cubinSize, 1);
    if (ok) {
        reply->patchSize = patchSize;
        reply->timingSize = timing.cubinSize;
        memcpy(reply + 1, patch.cubin, patch.cubinSize);
        memcpy((char *)(reply + 1) + patchSize, timing.cubin, timing.cubinSize);
    } else {
        snprintf(reply->failure, sizeof reply->failure, "%s", error.message);
    }
    CompileOutput_free(&patch);
    CompileOutput_free(&timing);
    return reply;
}

const CompileReply *DeviceCode_get(const CompileMessage *message) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static CacheEntry *cache;
    pthread_mutex_lock(&mutex);
    const CacheEntry *entry = cache;
    while (entry && entry->arch != message->arch)
        entry = entry->next;
    if (!entry)
        entry = cache = Memory_duplicate(&(CacheEntry){cache, message->arch, createReply(message)},
                                         1, sizeof *entry);
    pthread_mutex_unlock(&mutex);
    return entry->reply;
}
