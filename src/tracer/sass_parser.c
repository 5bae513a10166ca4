#include "tracer/sass_parser.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

enum { FIRST_UNIFORM_BIT = 256, FIRST_PREDICATE_BIT = 496, FIRST_UNIFORM_PREDICATE_BIT = 504 };

bool RegisterSet_intersects(const RegisterSet *a, const RegisterSet *b) {
    for (size_t i = 0; i < ARRAY_SIZE(a->words); i++)
        if (a->words[i] & b->words[i])
            return true;
    return false;
}

bool RegisterSet_isEmpty(const RegisterSet *set) {
    return !RegisterSet_intersects(set, set);
}

void RegisterSet_add(RegisterSet *set, const RegisterSet *other) {
    for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
        set->words[i] |= other->words[i];
}

void RegisterSet_remove(RegisterSet *set, const RegisterSet *other) {
    for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
        set->words[i] &= ~other->words[i];
}

bool SassInstruction_has(const SassInstruction *instruction, const char *component) {
    for (const char *part = instruction->opcode; *part; part += *part == '.') {
        const size_t length = strcspn(part, ".");
        if (length == strlen(component) && strncmp(part, component, length) == 0)
            return true;
        part += length;
    }
    return false;
}

bool SassInstruction_isOneOf(const SassInstruction *instruction, const char *prefixes) {
    for (; *prefixes; prefixes += *prefixes == ' ') {
        const size_t length = strcspn(prefixes, " ");
        if (strncmp(instruction->opcode, prefixes, length) == 0)
            return true;
        prefixes += length;
    }
    return false;
}

// Adds each register that the first `length` characters of `text` name. A general or uniform
// register stands for `width` consecutive ones.
static void addRegisters(RegisterSet *set, const char *text, size_t length, unsigned width) {
    for (size_t i = 0; i + 1 < length; i++) {
        if ((text[i] != 'R' && text[i] != 'P') || !isdigit((unsigned char)text[i + 1]))
            continue;
        const bool isUniform = i > 0 && text[i - 1] == 'U', isPredicate = text[i] == 'P';
        const unsigned long firstBit =
            strtoul(text + i + 1, NULL, 10) +
            (isPredicate ? isUniform ? FIRST_UNIFORM_PREDICATE_BIT : FIRST_PREDICATE_BIT
             : isUniform ? FIRST_UNIFORM_BIT
                         : 0);
        for (unsigned long bit = firstBit; bit < firstBit + (isPredicate ? 1 : width); bit++)
            set->words[bit / 64 % ARRAY_SIZE(set->words)] |= 1ULL << bit % 64;
    }
}

static unsigned getResultWidth(const SassInstruction *instruction) {
    if (SassInstruction_has(instruction, "128"))
        return 4;
    return SassInstruction_has(instruction, "64") || SassInstruction_has(instruction, "WIDE") ||
                   SassInstruction_isOneOf(instruction, "DADD DMUL DFMA")
               ? 2
               : 1;
}

// The results come first: a register and its carry predicates, or predicates alone, or for a few
// opcodes a predicate and a register.
static void parseOperands(SassInstruction *instruction) {
    bool isResult = !SassInstruction_isOneOf(instruction, "BRA BREAK EXIT RET CALL WARPSYNC");
    bool canBeRegisterResult = true, isAfterAddress = false;
    for (const char *operand = instruction->operands; *operand; operand += strspn(operand, ", ")) {
        const size_t length = strcspn(operand, ",");
        const char *name = operand + (*operand == 'U');
        const char *bracket = memrchr(operand, '[', length);
        isResult &= !bracket && (*name == 'P' || (*name == 'R' && canBeRegisterResult));
        canBeRegisterResult =
            *name == 'P' && SassInstruction_isOneOf(instruction, "ATOM SHFL LOP3 MATCH");
        if (isResult)
            addRegisters(&instruction->results, operand, length, getResultWidth(instruction));
        else
            addRegisters(&instruction->sources, operand, length, 1);
        if (isAfterAddress)
            addRegisters(&instruction->firstValue, operand, length, 1);
        if (bracket)
            addRegisters(&instruction->address, bracket, length - (size_t)(bracket - operand), 1);
        isAfterAddress = bracket != NULL;
        operand += length;
    }
}

// Parses "/*00a0*/ @P0 OPCODE OPERANDS ;".
static bool parseInstruction(char *text, SassInstruction *instruction) {
    if (strncmp(text, "/*", 2) != 0)
        return false;
    instruction->offset = (uint32_t)strtoul(text + 2, &text, 16);
    if (strncmp(text, "*/", 2) != 0)
        return false;
    text += 2 + strspn(text + 2, " \t");
    text[strcspn(text, ";")] = '\0';
    instruction->isPredicated = *text == '@';
    if (instruction->isPredicated) {
        const size_t length = strcspn(text, " ");
        addRegisters(&instruction->sources, text, length, 1);
        text += length + strspn(text + length, " ");
    }
    instruction->opcode = strsep(&text, " ");
    instruction->operands = text ? text : "";
    parseOperands(instruction);
    return true;
}

static bool isLibraryHeader(const char *path) {
    static const char *const patterns[] = {
        "*_atomic_functions.h*",
        "*/crt/sm_*",
        "*cuda_[bf][fp]16.h*",
        "*/cuda/std/*",
        "*/cuda/__*",
        "*/cooperative_groups*",
        "*/ATen/cuda/Atomic.cuh",
        "*/KernelUtils.cuh",
        "*cupy/atomics.cuh",
        "*__nv_nvrtc_builtin_header.h",
    };
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

// nvdisasm prints one comment per level of inlining, innermost first:
// `//## File "a.h", line 10 inlined at "b.cu", line 55`.
static bool parseLocation(char *text, bool isInnermost, SassInstruction *location) {
    static const char prefix[] = "//## File \"", separator[] = "\", line ";
    char *pathEnd = strstr(text, separator);
    if (strncmp(text, prefix, strlen(prefix)) != 0 || !pathEnd)
        return false;
    if (isInnermost || isLibraryHeader(location->file)) {
        location->line = (uint32_t)strtoul(pathEnd + strlen(separator), NULL, 10);
        location->file = text + strlen(prefix);
        *pathEnd = '\0';
    }
    return true;
}

typedef struct {
    const char *name;
    size_t instructionIndex;
} Label;

// The target is a label, "`(.L_x_3)", or in raw code a hexadecimal offset.
static int64_t findBranchTarget(const SassInstruction *branch, const Label *labels,
                                size_t labelCount) {
    const char *name = strchr(branch->operands, '('), *number = strstr(branch->operands, "0x");
    if (!name)
        return number ? strtoll(number, NULL, 16) : -1;
    const size_t length = strcspn(++name, ")");
    for (size_t i = 0; i < labelCount; i++)
        if (strncmp(labels[i].name, name, length) == 0 && labels[i].name[length] == ':')
            return (int64_t)labels[i].instructionIndex * SASS_INSTRUCTION_BYTES;
    return -1;
}

SassInstruction *Sass_parse(char *text, size_t *instructionCount) {
    size_t count = 0, capacity = 0, labelCount = 0, labelCapacity = 0;
    SassInstruction *instructions = Memory_growArray(NULL, &capacity, 1, sizeof *instructions);
    Label *labels = NULL;
    SassInstruction location = {0};
    bool isAfterLocation = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, " \t");
        isAfterLocation = parseLocation(line, !isAfterLocation, &location);
        SassInstruction instruction = location;
        if (strncmp(line, ".L", 2) == 0) {
            labels = Memory_growArray(labels, &labelCapacity, labelCount + 1, sizeof *labels);
            labels[labelCount++] = (Label){line, count};
        } else if (parseInstruction(line, &instruction)) {
            instructions =
                Memory_growArray(instructions, &capacity, count + 1, sizeof *instructions);
            instructions[count++] = instruction;
        }
    }
    for (size_t i = 0; i < count; i++)
        instructions[i].branchTarget = SassInstruction_has(&instructions[i], "BRA")
                                           ? findBranchTarget(&instructions[i], labels, labelCount)
                                           : -1;
    free(labels);
    *instructionCount = count;
    return instructions;
}
