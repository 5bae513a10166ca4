#include "backend/cuda/module_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "codegen/compiler.h"
#include "codegen/source_builder.h"
#include "util/clock.h"
#include "util/memory.h"

enum {
    CACHE_CAPACITY = 256,
    MAX_COMPILE_THREADS = 16,
    COMPILE_TIMEOUT_SECONDS = 20,
    POLL_INTERVAL_MICROSECONDS = 200
};

typedef struct {
    char *key, *source;
    unsigned long lastAccess;
    CompileTarget target;
    atomic_bool isFinished; // until it is set, the compile thread owns `source` and `output`
    CompileOutput output;
    CUmodule module;
} ModuleCacheEntry;

static ModuleCacheEntry cacheEntries[CACHE_CAPACITY], supportEntries[SUPPORT_MODULE_COUNT];
static unsigned long accessCounter;
static atomic_int compileThreadCount;
static CUmodule evictedModules[CACHE_CAPACITY]; // unloaded by the next loadModule call
static size_t evictedEntryCount;
static bool hasTimedOut;

static void *compileEntry(void *argument) {
    ModuleCacheEntry *entry = argument;
    Compiler_compile(&entry->output, entry->source, entry->target);
    free(entry->source);
    free(entry->output.ptx);
    entry->source = entry->output.ptx = NULL;
    atomic_fetch_sub(&compileThreadCount, 1);
    atomic_store(&entry->isFinished, true);
    return NULL;
}

static void startCompileThread(ModuleCacheEntry *entry) {
    pthread_t thread;
    atomic_fetch_add(&compileThreadCount, 1);
    if (pthread_create(&thread, NULL, compileEntry, entry) == 0)
        pthread_detach(thread);
    else
        compileEntry(entry);
}

// Evicts and returns the least recently used entry that is not compiling. One always exists,
// because the number of compile threads is far below CACHE_CAPACITY.
static ModuleCacheEntry *evictLruEntry(void) {
    ModuleCacheEntry *lruEntry = NULL;
    for (ModuleCacheEntry *entry = cacheEntries; entry < cacheEntries + CACHE_CAPACITY; entry++)
        if ((!entry->key || atomic_load(&entry->isFinished)) &&
            (!lruEntry || entry->lastAccess < lruEntry->lastAccess))
            lruEntry = entry;
    if (lruEntry->module)
        evictedModules[evictedEntryCount++] = lruEntry->module;
    free(lruEntry->key);
    CompileOutput_free(&lruEntry->output);
    return lruEntry;
}

static ModuleCacheEntry *findEntry(const char *key) {
    for (ModuleCacheEntry *entry = cacheEntries; entry < cacheEntries + CACHE_CAPACITY; entry++)
        if (entry->key && strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}

static bool hasIdleCompileThread(void) {
    return atomic_load(&compileThreadCount) < fmin(MAX_COMPILE_THREADS, get_nprocs() + 2);
}

// On a cache miss, returns NULL if `isRequired` is false and the compile thread limit is reached.
static ModuleCacheEntry *findOrCreateEntry(const Gpu *gpu, const KernelVariant *variant,
                                           bool isRequired) {
    char *key = SourceBuilder_buildCacheKey(variant);
    ModuleCacheEntry *entry = findEntry(key);
    if (entry) {
        free(key);
    } else if (isRequired || hasIdleCompileThread()) {
        entry = evictLruEntry();
        *entry = (ModuleCacheEntry){.key = key,
                                    .source = SourceBuilder_buildBenchmark(variant),
                                    .target = {gpu->device.arch, gpu->limits.maxWarpsPerSm,
                                               variant->point.build == BUILD_DEBUG, false}};
        startCompileThread(entry);
    } else {
        free(key);
        return NULL;
    }
    entry->lastAccess = ++accessCounter;
    return entry;
}

static ModuleCacheEntry *findOrCreateSupportEntry(const Gpu *gpu, SupportModuleId id) {
    ModuleCacheEntry *entry = &supportEntries[id];
    if (!entry->lastAccess) {
        *entry = (ModuleCacheEntry){
            .source = SourceBuilder_buildSupportModule(id),
            .lastAccess = ++accessCounter,
            .target = {gpu->device.arch, gpu->limits.maxWarpsPerSm, false, false}};
        startCompileThread(entry);
    }
    return entry;
}

void ModuleCache_prefetchTimer(const Gpu *gpu) {
    findOrCreateSupportEntry(gpu, SUPPORT_MODULE_TIMER);
}

void ModuleCache_prefetchVerify(const Gpu *gpu) {
    findOrCreateSupportEntry(gpu, SUPPORT_MODULE_EXPECTED_VALUES);
    findOrCreateSupportEntry(gpu, SUPPORT_MODULE_VERIFY);
}

bool ModuleCache_prefetchBenchmark(const Gpu *gpu, const KernelVariant *variant) {
    return findOrCreateEntry(gpu, variant, false) != NULL;
}

// Copies the log's error lines to `error`. Locations in the user's kernel file become "line N".
static bool reportCompileErrors(const char *log, Error *error) {
    static const char locationPrefix[] = "kernel(";
    Error_set(error, ERROR_FAILED, "does not compile");
    for (const char *line = log; *line;) {
        const int length = (int)strcspn(line, "\n");
        const ShortString text = String_format("%.*s", length, line);
        const char *message = strstr(text.text, "error: ");
        if (message && strncmp(line, locationPrefix, strlen(locationPrefix)) == 0)
            String_appendFormat(error->message, sizeof error->message, "; line %ld: %s",
                                strtol(line + strlen(locationPrefix), NULL, 10),
                                message + strlen("error: "));
        else if (strcasestr(text.text, "error") && !strstr(text.text, "detected in"))
            String_appendFormat(error->message, sizeof error->message, "; %s", text.text);
        line += length + (line[length] != '\0');
    }
    return false;
}

static bool loadModule(Gpu *gpu, const MeasureRequest *request, ModuleCacheEntry *entry,
                       Error *error) {
    for (; evictedEntryCount; evictedEntryCount--)
        CU_CALL(&gpu->driver, cuModuleUnload, evictedModules[evictedEntryCount - 1]);
    for (const double startTime = Clock_getSeconds(); !atomic_load(&entry->isFinished);) {
        const bool isExpired = Clock_getSeconds() - startTime > COMPILE_TIMEOUT_SECONDS;
        hasTimedOut |= isExpired;
        if (!MeasureRequest_heartbeatAndCheckActive(request) || isExpired)
            return FAIL(error, ERROR_FAILED, "compilation timed out");
        usleep(POLL_INTERVAL_MICROSECONDS);
    }
    if (entry->output.log)
        return reportCompileErrors(entry->output.log, error);
    if (!entry->module && gpu->context)
        CU_CALL(&gpu->driver, cuModuleLoadData, &entry->module, entry->output.cubin);
    return true;
}

static bool checkDriverError(const Gpu *gpu, Error *error) {
    if (gpu->driver.hasFailed)
        *error = gpu->driver.error;
    return !gpu->driver.hasFailed;
}

bool ModuleCache_loadTimer(Gpu *gpu, const MeasureRequest *request, TimerModule *module,
                           Error *error) {
    ModuleCacheEntry *entry = findOrCreateSupportEntry(gpu, SUPPORT_MODULE_TIMER);
    if (!loadModule(gpu, request, entry, error))
        return false;
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->sampleTimer, entry->module, "sampleTimer");
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->recordGaps, entry->module, "recordGaps");
    return checkDriverError(gpu, error);
}

bool ModuleCache_loadVerify(Gpu *gpu, const MeasureRequest *request, VerifyModule *module,
                            Error *error) {
    ModuleCacheEntry *expectedEntry = findOrCreateSupportEntry(gpu, SUPPORT_MODULE_EXPECTED_VALUES),
                     *verifyEntry = findOrCreateSupportEntry(gpu, SUPPORT_MODULE_VERIFY);
    if (!loadModule(gpu, request, expectedEntry, error) ||
        !loadModule(gpu, request, verifyEntry, error))
        return false;
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->computeExpected, expectedEntry->module,
            "computeExpected");
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->clearTable, verifyEntry->module,
            "clearTable");
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->verifyTable, verifyEntry->module,
            "verifyTable");
    return checkDriverError(gpu, error);
}

// Returns the entry of `variant` with its module loaded, or NULL with an error.
static ModuleCacheEntry *loadVariant(Gpu *gpu, const MeasureRequest *request,
                                     const KernelVariant *variant, Error *error) {
    if (!Compiler_checkVariantSupport(variant, error))
        return NULL;
    ModuleCacheEntry *entry = findOrCreateEntry(gpu, variant, true);
    return loadModule(gpu, request, entry, error) ? entry : NULL;
}

bool ModuleCache_loadBenchmark(Gpu *gpu, const MeasureRequest *request,
                               const KernelVariant *variant, BenchmarkModule *module,
                               Error *error) {
    const ModuleCacheEntry *entry = loadVariant(gpu, request, variant, error);
    if (!entry)
        return false;
    *module = (BenchmarkModule){0};
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->runBenchmark, entry->module,
            "runBenchmark");
    if (Variant_hasAnyTrait(variant, TRAIT_COPIES))
        CU_CALL(&gpu->driver, cuModuleGetFunction, &module->runAuxiliaryPass, entry->module,
                "runAuxiliaryPass");
    return checkDriverError(gpu, error);
}

bool ModuleCache_loadTimeline(Gpu *gpu, const MeasureRequest *request, const KernelVariant *variant,
                              TimelineModule *module, Error *error) {
    ModuleCacheEntry *entry = findOrCreateEntry(gpu, variant, true);
    if (!loadModule(gpu, request, entry, error))
        return false;
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->recordTimeline, entry->module,
            "recordTimeline");
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->readFinalValues, entry->module,
            "readFinalValues");
    return checkDriverError(gpu, error);
}

bool ModuleCache_loadSiteReplay(Gpu *gpu, const MeasureRequest *request,
                                const KernelVariant *variant, SiteReplayModule *module,
                                Error *error) {
    const ModuleCacheEntry *entry = loadVariant(gpu, request, variant, error);
    if (!entry)
        return false;
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->beginReplay, entry->module, "beginReplay");
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->replaySite, entry->module, "replaySite");
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->endReplay, entry->module, "endReplay");
    CU_CALL(&gpu->driver, cuModuleGetFunction, &module->emptyKernel, entry->module, "emptyKernel");
    return checkDriverError(gpu, error);
}

static ModuleCacheEntry *findOrCreateSourceEntry(const Gpu *gpu, const char *source) {
    ModuleCacheEntry *entry = findEntry(source);
    if (!entry) {
        entry = evictLruEntry();
        *entry = (ModuleCacheEntry){.key = Memory_duplicateString(source),
                                    .source = Memory_duplicateString(source),
                                    .target = {gpu->device.arch, 512 / WARP_SIZE, false, false}};
        startCompileThread(entry);
    }
    entry->lastAccess = ++accessCounter;
    return entry;
}

bool ModuleCache_prefetchSource(const Gpu *gpu, char *source) {
    const bool isStarted =
        findEntry(source) || (hasIdleCompileThread() && findOrCreateSourceEntry(gpu, source));
    free(source);
    return isStarted;
}

bool ModuleCache_loadSource(Gpu *gpu, const MeasureRequest *request, char *source,
                            SourceModule *module, Error *error) {
    ModuleCacheEntry *entry = findOrCreateSourceEntry(gpu, source);
    free(source);
    if (!loadModule(gpu, request, entry, error)) {
        if (atomic_load(&entry->isFinished) && entry->output.log)
            error->kind = ERROR_UNSUPPORTED;
        return false;
    }
    *module = (SourceModule){entry->module, entry->output.cubin, entry->output.cubinSize};
    return checkDriverError(gpu, error);
}

bool ModuleCache_hasTimedOut(void) {
    return hasTimedOut;
}
