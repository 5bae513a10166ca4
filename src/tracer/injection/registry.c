#include "tracer/injection/registry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

enum { BUCKET_COUNT = 1021 };

typedef struct CacheNode {
    struct CacheNode *next;
    KernelHandle entry;
} CacheNode;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Module *modules; // only those with atomics
static CacheNode *buckets[BUCKET_COUNT];

static CacheNode **getBucket(CUfunction handle) {
    return &buckets[(uintptr_t)handle % BUCKET_COUNT];
}

// `cubin` points into `image`, which is valid only during the callback.
static Module *createModule(CUmodule handle, Cubin cubin, const char *image, size_t imageSize) {
    Module *module = Memory_allocZeroed(1, sizeof *module);
    *module = (Module){.handle = handle,
                       .image = Memory_duplicate(image, imageSize, 1),
                       .imageSize = imageSize,
                       .cubin = cubin,
                       .functions = Memory_allocZeroed(cubin.functionCount, sizeof(Function))};
    for (size_t i = 0; i < cubin.functionCount; i++) {
        CubinFunction *function = &cubin.functions[i];
        function->name = module->image + (function->name - image);
        function->code = module->image + (function->code - image);
        module->functions[i].module = module;
        module->functions[i].cubinFunction = function;
        module->hasDeviceFunctionAtomics |=
            !function->isKernel && function->opcodeClasses & OPCODE_ATOMIC;
    }
    return module;
}

const char *Registry_addModule(CUcontext context, CUmodule handle, const char *image,
                               size_t imageSize) {
    Cubin cubin;
    if (!image || !Cubin_parse(&cubin, image, imageSize))
        return "modules whose machine code the driver did not provide";
    bool hasDeviceLaunch = false;
    unsigned opcodeClasses = 0;
    for (size_t i = 0; i < cubin.functionCount; i++) {
        opcodeClasses |= cubin.functions[i].opcodeClasses;
        hasDeviceLaunch |= strstr(cubin.functions[i].name, "LaunchDevice") != NULL;
    }
    if (!(opcodeClasses & OPCODE_ATOMIC)) {
        free(cubin.functions);
        return NULL;
    }
    Module *module = createModule(handle, cubin, image, imageSize);
    module->context = context;
    pthread_mutex_lock(&mutex);
    module->next = modules;
    modules = module;
    pthread_mutex_unlock(&mutex);
    return hasDeviceLaunch
               ? "modules that can launch kernels from the device; those launches are not traced"
               : NULL;
}

static Module *findModule(CUmodule handle) {
    Module *module = handle ? modules : NULL;
    while (module && module->handle != handle)
        module = module->next;
    return module;
}

void Registry_removeModules(CUcontext context, CUmodule handle) {
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (CacheNode **link = &buckets[i], *node; (node = *link);) {
            if (handle ? node->entry.module == handle : node->entry.context == context) {
                *link = node->next;
                free(node);
            } else {
                link = &node->next;
            }
        }
    }
    for (Module *module = modules; module; module = module->next) {
        if (handle ? module->handle != handle : module->context != context)
            continue;
        module->handle = NULL;
        free(module->image);
        module->image = NULL;
    }
    pthread_mutex_unlock(&mutex);
}

bool Registry_findKernel(KernelHandle *entry) {
    pthread_mutex_lock(&mutex);
    const CacheNode *node = *getBucket(entry->handle);
    while (node && (node->entry.handle != entry->handle || node->entry.context != entry->context))
        node = node->next;
    if (node)
        *entry = node->entry;
    pthread_mutex_unlock(&mutex);
    return node != NULL;
}

static Function *findKernelWithAtomics(const Module *module, const char *name) {
    for (size_t i = 0; module && i < module->cubin.functionCount; i++) {
        const CubinFunction *function = &module->cubin.functions[i];
        if (strcmp(function->name, name) == 0)
            return function->opcodeClasses & OPCODE_ATOMIC || module->hasDeviceFunctionAtomics
                       ? &module->functions[i]
                       : NULL;
    }
    return NULL;
}

void Registry_addKernel(KernelHandle *entry, const char *name) {
    pthread_mutex_lock(&mutex);
    entry->kernel = findKernelWithAtomics(findModule(entry->module), name);
    if (entry->kernel && !entry->kernel->name)
        entry->kernel->name = Memory_duplicateString(name);
    CacheNode **bucket = getBucket(entry->handle);
    *bucket = Memory_duplicate(&(CacheNode){*bucket, *entry}, 1, sizeof(CacheNode));
    pthread_mutex_unlock(&mutex);
}

void Registry_visitKernels(void (*visit)(Function *kernel)) {
    pthread_mutex_lock(&mutex);
    for (const Module *module = modules; module; module = module->next)
        for (size_t i = 0; i < module->cubin.functionCount; i++)
            if (module->functions[i].name)
                visit(&module->functions[i]);
    pthread_mutex_unlock(&mutex);
}
