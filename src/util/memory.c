#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/error.h"

void *Memory_exitIfNull(void *pointer) {
    if (!pointer) {
        fputs("atomscope: out of memory\n", stderr);
        exit(Error_getExitCode(ERROR_FAILED));
    }
    return pointer;
}

void *Memory_allocZeroed(size_t itemCount, size_t itemSize) {
    return Memory_exitIfNull(calloc(itemCount ? itemCount : 1, itemSize));
}

void *Memory_duplicate(const void *source, size_t itemCount, size_t itemSize) {
    void *copy = Memory_allocZeroed(itemCount, itemSize);
    return itemCount ? memcpy(copy, source, itemCount * itemSize) : copy;
}

char *Memory_duplicateString(const char *text) {
    return Memory_exitIfNull(strdup(text));
}

void *Memory_growArray(void *items, size_t *capacity, size_t minCapacity, size_t itemSize) {
    if (items && minCapacity <= *capacity)
        return items;
    *capacity = minCapacity + minCapacity / 2 + 8;
    return Memory_exitIfNull(reallocarray(items, *capacity, itemSize));
}

void *Memory_allocLarge(size_t byteCount) {
    enum { HUGE_PAGE_BYTES = 2 << 20 };
    if (byteCount < HUGE_PAGE_BYTES)
        return malloc(byteCount);
    void *memory;
    if (posix_memalign(&memory, HUGE_PAGE_BYTES, byteCount) != 0)
        return NULL;
    madvise(memory, byteCount, MADV_HUGEPAGE);
    return memory;
}
