#include "codegen/kernel_source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"
#include "util/memory.h"

const char *const TRAIT_NAMES[] = {
    "DIRECT", "RETURNS", "RACES",       "RETRIES", "LOCKS",       "SKIPS",     "COMBINES",
    "ROOM",   "KEYED",   "COPIES",      "RUNS",    "UNIFORM",     "SUBTRACTS", "NO_ATOMIC",
    "ROUNDS", "PACKED",  "RETURNS_OLD", "LITERAL", "AS_INTEGER",  "TWO_WORDS", "DEFERS_RETURN",
    "SCALAR", "PASSES",  "UNIT_WIDTH",  "BULK",    "REPRODUCIBLE"};

const char *KernelSource_findEmbedded(const char *name) {
    for (size_t i = 0; i < EMBEDDED_FILE_COUNT; i++)
        if (strcmp(EMBEDDED_FILES[i].name, name) == 0)
            return EMBEDDED_FILES[i].text;
    return NULL;
}

static unsigned parseTraits(const char *source) {
    static const char prefix[] = "#define KERNEL_";
    unsigned traits = 0;
    for (const char *cursor = source; (cursor = strstr(cursor, prefix)); cursor++) {
        const char *name = cursor + strlen(prefix);
        for (size_t i = 0; i < TRAIT_COUNT && (cursor == source || cursor[-1] == '\n'); i++) {
            const size_t length = strlen(TRAIT_NAMES[i]);
            if (strncmp(name, TRAIT_NAMES[i], length) == 0 && !isgraph((unsigned char)name[length]))
                traits |= 1U << i;
        }
    }
    if (traits & TRAIT_DEFERS_RETURN)
        traits |= TRAIT_RETURNS | TRAIT_ROUNDS;
    return traits & TRAIT_RETURNS_OLD ? traits | TRAIT_RETURNS : traits;
}

bool KernelSource_load(KernelSource *kernel, KnobValue knobValue, Error *error) {
    const char *name = KnobValue_getName(KNOB_KERNEL, knobValue);
    const bool isBuiltIn = !knobValue.file;
    const char *embeddedText =
        isBuiltIn ? KernelSource_findEmbedded(String_format("%s.cu", name).text) : NULL;
    char *source = embeddedText ? Memory_duplicateString(embeddedText)
                                : File_readText(name, KERNEL_SOURCE_MAX_BYTES, error);
    *kernel = (KernelSource){name, source, source ? parseTraits(source) : 0};
    return source != NULL;
}

void KernelSource_free(KernelSource *kernel) {
    free(kernel->source);
    kernel->source = NULL;
}
