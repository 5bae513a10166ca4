#include "tracer/atomic_decoder.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/sass_parser.h"
#include "util/memory.h"

// The instructions from `begin` to `end`, exclusive.
typedef struct {
    const SassInstruction *begin, *end;
} Range;

static bool isAtomic(const SassInstruction *instruction) {
    return SassInstruction_isOneOf(instruction, "ATOM RED UBLKRED UTMAREDG SURED") &&
           !SassInstruction_isOneOf(instruction, "REDUX");
}

static bool isCas(const SassInstruction *instruction) {
    return SassInstruction_has(instruction, "CAS") || SassInstruction_has(instruction, "CAST");
}

static void copyLowercase(char destination[16], const char *text, size_t length) {
    snprintf(destination, 16, "%.*s", (int)length, text);
    for (; *destination; destination++)
        *destination = (char)tolower((unsigned char)*destination);
}

static void decodeOp(const SassInstruction *instruction, AtomicInstruction *atomic) {
    static const char *const names[] = {"ADD", "MIN", "MAX", "INC", "DEC",
                                        "AND", "OR",  "XOR", "EXCH"};
    snprintf(atomic->op, sizeof atomic->op, "%s", isCas(instruction) ? "cas" : "unknown");
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (SassInstruction_has(instruction, names[i]))
            copyLowercase(atomic->op, names[i], strlen(names[i]));
    if (SassInstruction_has(instruction, "POPC")) // a shared add of the constant 1
        strcpy(atomic->op, "add");
}

// The type is a modifier such as F32x4, BF16, S32 or 64. Without one, it has 32 bits.
static void decodeType(const SassInstruction *instruction, AtomicInstruction *atomic) {
    const char letter = strstr("add min max inc dec", atomic->op) ? 'u' : 'b';
    snprintf(atomic->type, sizeof atomic->type, "%c32", letter);
    atomic->accessBytes = 4;
    for (const char *part = instruction->opcode; (part = strchr(part, '.'));) {
        const size_t letterCount = strspn(++part, "BFSU");
        char *end;
        const unsigned long bitCount = strtoul(part + letterCount, &end, 10);
        if (bitCount < 16)
            continue;
        const unsigned long vectorSize = *end == 'x' ? strtoul(end + 1, &end, 10) : 1;
        atomic->accessBytes = (uint32_t)(bitCount / 8 * vectorSize);
        if (letterCount)
            copyLowercase(atomic->type, part, (size_t)(end - part));
        else
            snprintf(atomic->type, sizeof atomic->type, "%c%lu", letter, bitCount);
    }
    if (SassInstruction_has(instruction, "UBLKRED"))
        atomic->accessBytes = RECORDER_BULK_UNIT_BYTES;
}

static AtomicScope decodeScope(const SassInstruction *instruction) {
    if (SassInstruction_has(instruction, "SYS"))
        return SCOPE_SYSTEM;
    return SassInstruction_has(instruction, "SM") || SassInstruction_has(instruction, "CTA") ||
                   SassInstruction_has(instruction, "ATOMS")
               ? SCOPE_BLOCK
               : SCOPE_DEVICE;
}

// Returns the range of the nearest backward branch over `instruction`, which is empty if none.
static Range findInnermostLoop(Range function, const SassInstruction *instruction) {
    for (const SassInstruction *branch = instruction; branch < function.end; branch++) {
        if (branch->branchTarget < 0 || branch->branchTarget > instruction->offset)
            continue;
        const SassInstruction *begin = instruction;
        while (begin > function.begin && begin->offset > branch->branchTarget)
            begin--;
        return (Range){begin, branch + 1};
    }
    return (Range){instruction, instruction};
}

static RegisterSet collectResults(Range range) {
    RegisterSet results = {0};
    for (const SassInstruction *instruction = range.begin; instruction < range.end; instruction++)
        RegisterSet_add(&results, &instruction->results);
    return results;
}

// False for the probe sequence of a hash table, and for a loop over the input.
static bool isAddressInvariant(Range loop, const SassInstruction *cas) {
    RegisterSet inputs = cas->address;
    for (const SassInstruction *instruction = cas; instruction-- > loop.begin;) {
        if (!RegisterSet_intersects(&instruction->results, &inputs))
            continue;
        if (!instruction->isPredicated)
            RegisterSet_remove(&inputs, &instruction->results);
        RegisterSet_add(&inputs, &instruction->sources);
    }
    const RegisterSet results = collectResults(loop);
    return !RegisterSet_intersects(&results, &inputs);
}

static bool isBranchDependent(Range loop, const SassInstruction *cas) {
    RegisterSet dependents = cas->results;
    for (const SassInstruction *instruction = cas + 1; instruction < loop.end; instruction++) {
        if (!RegisterSet_intersects(&instruction->sources, &dependents))
            RegisterSet_remove(&dependents, &instruction->results);
        else if (SassInstruction_isOneOf(instruction, "BRA BREAK EXIT"))
            return true;
        else
            RegisterSet_add(&dependents, &instruction->results);
    }
    return false;
}

// Returns the loop that repeats `cas` until it succeeds, which is empty if there is none.
static Range findRetryLoop(Range function, const SassInstruction *cas) {
    const Range loop = findInnermostLoop(function, cas);
    return loop.begin < loop.end && isAddressInvariant(loop, cas) && isBranchDependent(loop, cas)
               ? loop
               : (Range){cas, cas};
}

// The compiler can peel the first attempt off a retry loop. Returns that CAS, or NULL.
static const SassInstruction *findPeeledAttempt(Range function, Range loop,
                                                const SassInstruction *cas) {
    for (const SassInstruction *other = loop.begin; other-- > function.begin;) {
        if (RegisterSet_intersects(&other->results, &cas->address) ||
            (other->branchTarget >= 0 && other->branchTarget <= other->offset))
            break;
        if (isAtomic(other))
            return strcmp(other->opcode, cas->opcode) == 0 &&
                           RegisterSet_intersects(&other->address, &cas->address)
                       ? other
                       : NULL;
    }
    return NULL;
}

// Returns the op with which `instruction` combines the old value and the operand, or NULL. Sets
// `typeName` for a floating-point op.
static const char *decodeUpdate(const SassInstruction *instruction, const char **typeName) {
    const bool isBf16 = strstr(instruction->opcode, "BF16");
    *typeName = SassInstruction_isOneOf(instruction, "F")   ? "f32"
                : SassInstruction_isOneOf(instruction, "D") ? "f64"
                : SassInstruction_isOneOf(instruction, "H") ? isBf16 ? "bf16x2" : "f16x2"
                                                            : NULL;
    if (SassInstruction_isOneOf(instruction, "FADD DADD HADD2 IADD") ||
        (SassInstruction_isOneOf(instruction, "HFMA2") && strstr(instruction->operands, ", 1, 1")))
        return "add";
    if (SassInstruction_isOneOf(instruction, "FMNMX"))
        return strstr(instruction->operands, "!PT") ? "max" : "min";
    return NULL;
}

// Replaces the op and type "cas" and "b32" if one operation computes the new value from the old.
static void inferLoopUpdate(Range loop, const SassInstruction *cas, AtomicInstruction *atomic) {
    const char *op = NULL, *typeName = NULL;
    bool isHalfWord = false;
    RegisterSet oldValue = cas->firstValue;
    for (const SassInstruction *instruction = loop.begin; instruction < cas; instruction++) {
        if (!RegisterSet_intersects(&instruction->sources, &oldValue) ||
            SassInstruction_isOneOf(instruction, "MOV IMAD.MOV LD"))
            continue;
        RegisterSet_add(&oldValue, &instruction->results);
        if (SassInstruction_isOneOf(instruction, "PRMT"))
            isHalfWord = true;
        else if (!SassInstruction_has(instruction, "X") && // the high half of a 64-bit add
                 (op || !(op = decodeUpdate(instruction, &typeName))))
            return;
    }
    if (!op || (isHalfWord && !(typeName && strchr(typeName, 'x'))))
        return;
    snprintf(atomic->op, sizeof atomic->op, "%s", op);
    if (typeName)
        copyLowercase(atomic->type, typeName, strcspn(typeName, isHalfWord ? "x" : ""));
    else
        atomic->type[0] = 'u';
}

// Whether the code that follows a CAS loop reads the old value before it overwrites it.
static bool isOldValueUsed(Range function, Range loop, const SassInstruction *cas) {
    RegisterSet oldValue = cas->firstValue;
    if (SassInstruction_has(cas, "CAS"))
        RegisterSet_add(&oldValue, &cas->results);
    for (const SassInstruction *instruction = loop.end; instruction < function.end; instruction++) {
        if (RegisterSet_intersects(&instruction->sources, &oldValue))
            return true;
        RegisterSet_remove(&oldValue, &instruction->results);
        if (!instruction->isPredicated && SassInstruction_isOneOf(instruction, "BRA EXIT RET"))
            break;
    }
    return false;
}

// A generic atomic also writes a predicate, which only says whether its address was global.
static bool hasResultRegister(const SassInstruction *instruction) {
    const char *operand = instruction->operands;
    if (*operand == 'P')
        operand += strcspn(operand, " ") + 1;
    return operand[0] == 'R' && operand[1] != 'Z';
}

static AtomicInstruction decodeInstruction(const SassInstruction *instruction) {
    AtomicInstruction atomic = {
        .offset = instruction->offset,
        .line = instruction->line,
        .scope = decodeScope(instruction),
        .isResultUsed = hasResultRegister(instruction),
        .isTraceable = !SassInstruction_isOneOf(instruction, "UTMAREDG SU"),
        .isGlobalOnly = SassInstruction_has(instruction, "ATOM") &&
                        instruction->operands[0] == 'P' && instruction->operands[1] != 'T',
    };
    snprintf(atomic.opcode, sizeof atomic.opcode, "%s", instruction->opcode);
    decodeOp(instruction, &atomic);
    decodeType(instruction, &atomic);
    return atomic;
}

// The last element of `list` describes `cas`.
static void decodeCasLoop(Range function, const SassInstruction *cas, AtomicInstructionList *list) {
    const Range loop = findRetryLoop(function, cas);
    if (loop.begin == loop.end)
        return;
    const SassInstruction *peeledAttempt = findPeeledAttempt(function, loop, cas);
    AtomicInstruction *atomic = &list->items[list->count - 1];
    atomic->casLoop =
        (CasLoopRange){(peeledAttempt ? peeledAttempt : loop.begin)->offset,
                       loop.end[-1].offset + SASS_INSTRUCTION_BYTES,
                       SassInstruction_has(cas, "ATOMS") && SassInstruction_has(cas, "SPIN")};
    atomic->isResultUsed = isOldValueUsed(function, loop, cas);
    inferLoopUpdate(loop, cas, atomic);
    for (AtomicInstruction *other = list->items; peeledAttempt && other < atomic; other++) {
        if (other->offset != peeledAttempt->offset)
            continue;
        other->casLoop = atomic->casLoop;
        other->isResultUsed = atomic->isResultUsed;
        memcpy(other->op, atomic->op, sizeof other->op);
        memcpy(other->type, atomic->type, sizeof other->type);
    }
}

AtomicInstructionList AtomicDecoder_decode(char *sass) {
    size_t instructionCount, capacity = 0;
    SassInstruction *instructions = Sass_parse(sass, &instructionCount);
    const Range function = {instructions, instructions + instructionCount};
    AtomicInstructionList list = {0};
    for (const SassInstruction *instruction = function.begin; instruction < function.end;
         instruction++) {
        if (!isAtomic(instruction))
            continue;
        list.items = Memory_growArray(list.items, &capacity, list.count + 1, sizeof *list.items);
        AtomicInstruction *atomic = &list.items[list.count++];
        *atomic = decodeInstruction(instruction);
        atomic->file = instruction->file ? Memory_duplicateString(instruction->file) : NULL;
        if (isCas(instruction))
            decodeCasLoop(function, instruction, &list);
    }
    free(instructions);
    return list;
}

const AtomicInstruction *AtomicInstructionList_find(const AtomicInstructionList *list,
                                                    uint32_t offset) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].offset == offset)
            return &list->items[i];
    return NULL;
}

void AtomicInstructionList_free(AtomicInstructionList *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].file);
    free(list->items);
    *list = (AtomicInstructionList){0};
}
