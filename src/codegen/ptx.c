#include "codegen/ptx.h"

#include "config/element_type.h"
#include "config/table_layout.h"

enum { HOPPER_ARCH = 90 };

typedef struct {
    AtomicImplementation implementation;
    ShortString suffix;     // "add.u32"
    unsigned componentBits; // for a vector instruction; otherwise 0
} PtxOpcode;

static bool isMinOrMax(Op op) {
    return op == OP_MIN || op == OP_MAX;
}

static PtxOpcode selectIntegerOpcode(const Point *point) {
    const Op op = point->op;
    const ElementInfo element = Element_getInfo(point);
    const bool isBitwise = op == OP_AND || op == OP_OR || op == OP_XOR;
    const char typePrefix = (char)(isBitwise ? 'b' : element.scalarType == TYPE_S32 ? 's' : 'u');
    // Native 64-bit cluster instructions exist for these ops, but give incorrect results on an
    // H100.
    if (element.sizeBytes == 8 && point->space == SPACE_CLUSTER && op != OP_ADD)
        return (PtxOpcode){.implementation = ATOMIC_IMPL_CAS_LOOP};
    const bool usesCompilerCasLoop = element.sizeBytes == 8 && point->space == SPACE_SHARED;
    return (PtxOpcode){usesCompilerCasLoop ? ATOMIC_IMPL_COMPILER_CAS_LOOP : ATOMIC_IMPL_NATIVE,
                       String_format("%s.%c%u", Knob_getChoiceName(KNOB_OP, op), typePrefix,
                                     element.sizeBytes * 8),
                       0};
}

static PtxOpcode selectFloatOpcode(const Point *point, uint32_t arch) {
    const Op op = point->op;
    const ElementType type = point->type;
    const ElementInfo element = Element_getInfo(point);
    const char *scalarName = Knob_getChoiceName(KNOB_TYPE, element.scalarType);
    const bool isGlobal = !TableLayout_isPerBlock(point),
               isHalfPair = type == TYPE_F16X2 || type == TYPE_BF16X2;
    const bool isCluster = point->space == SPACE_CLUSTER;
    // In cluster memory, the compiler's CAS loop is too slow to run without a timeout, so the
    // harness's CAS loop, which checks the deadline, is used.
    if (op == OP_ADD && !isCluster && (type == TYPE_F32 || type == TYPE_F64))
        return (PtxOpcode){isGlobal ? ATOMIC_IMPL_NATIVE : ATOMIC_IMPL_COMPILER_CAS_LOOP,
                           String_format("add.%s", scalarName), 0};
    // A native cluster instruction exists for half-precision pairs, but gives incorrect sums on an
    // H100.
    if (op == OP_ADD && isGlobal && isHalfPair && (type == TYPE_F16X2 || arch >= HOPPER_ARCH))
        return (PtxOpcode){ATOMIC_IMPL_NATIVE, String_format("add.noftz.%sx2", scalarName), 0};
    if (op == OP_ADD && isGlobal && arch >= HOPPER_ARCH && element.scalarType == TYPE_F32)
        return (PtxOpcode){ATOMIC_IMPL_NATIVE, String_format("add.v%u.f32", element.componentCount),
                           32};
    if (isMinOrMax(op) && isGlobal && arch >= HOPPER_ARCH && isHalfPair)
        return (PtxOpcode){
            ATOMIC_IMPL_NATIVE,
            String_format("%s.noftz.v2.%s", Knob_getChoiceName(KNOB_OP, op), scalarName), 16};
    return (PtxOpcode){.implementation = ATOMIC_IMPL_CAS_LOOP};
}

static PtxOpcode selectOpcode(const Point *point, uint32_t arch) {
    const ElementInfo element = Element_getInfo(point);
    if (element.sizeBytes == 16 && arch < HOPPER_ARCH)
        return (PtxOpcode){.implementation = ATOMIC_IMPL_NONE};
    if (point->op == OP_EXCH && element.sizeBytes > 2)
        return (PtxOpcode){ATOMIC_IMPL_NATIVE, String_format("exch.b%u", element.sizeBytes * 8), 0};
    if (element.isFloat)
        return selectFloatOpcode(point, arch);
    return element.sizeBytes < 16 ? selectIntegerOpcode(point)
                                  : (PtxOpcode){.implementation = ATOMIC_IMPL_CAS_LOOP};
}

static const char *getScopeName(const Point *point) {
    static const char *const scopes[] = {
        [SCOPE_DEVICE] = "gpu", [SCOPE_BLOCK] = "cta", [SCOPE_SYSTEM] = "sys"};
    return scopes[point->scope];
}

static ShortString formatScopeAndSpace(const Point *point) {
    static const char *const spaces[] = {[SPACE_GLOBAL] = "global",
                                         [SPACE_SHARED] = "shared",
                                         [SPACE_CLUSTER] = "shared::cluster",
                                         [SPACE_HOST] = "global"};
    return String_format("%s.%s", getScopeName(point), spaces[point->space]);
}

// PTX has no seq_cst atomic. The standard mapping from C++ is fence.sc, then an acquire atomic.
static ShortString formatMnemonic(const Point *point, const char *name, const char *suffix) {
    const MemoryOrder order = point->order;
    if (order == ORDER_SEQ_CST)
        return String_format("fence.sc.%s; %s.acquire.%s.%s", getScopeName(point), name,
                             formatScopeAndSpace(point).text, suffix);
    return String_format("%s.%s.%s.%s", name, Knob_getChoiceName(KNOB_ORDER, order),
                         formatScopeAndSpace(point).text, suffix);
}

// Operands are passed as packed words, and must be unpacked for vector instructions.
static ShortString formatAtomTemplate(const Point *point, PtxOpcode opcode) {
    const ShortString mnemonic = formatMnemonic(point, "atom", opcode.suffix.text);
    if (opcode.componentBits && Element_getInfo(point).sizeBytes == 16)
        return String_format(
            "{.reg .b64 x,y; .reg .b32 a,b,c,d; mov.b128 {x,y},%%2; mov.b64 {a,b},x; "
            "mov.b64 {c,d},y; %s {a,b,c,d},[%%1],{a,b,c,d}; mov.b64 x,{a,b}; "
            "mov.b64 y,{c,d}; mov.b128 %%0,{x,y};}",
            mnemonic.text);
    if (opcode.componentBits)
        return String_format("{.reg .b%u a,b,c,d; mov.b%u {a,b},%%2; %s {c,d},[%%1],{a,b}; "
                             "mov.b%u %%0,{c,d};}",
                             opcode.componentBits, 2 * opcode.componentBits, mnemonic.text,
                             2 * opcode.componentBits);
    if (point->op == OP_INC) // the operand of inc is the value at which it wraps
        return String_format("{.reg .b32 a; neg.s32 a,%%2; %s %%0,[%%1],a;}", mnemonic.text);
    return String_format("%s %%0,[%%1],%%2;", mnemonic.text);
}

static ShortString formatRedTemplate(const Point *point, PtxOpcode opcode) {
    const ShortString mnemonic = formatMnemonic(point, "red", opcode.suffix.text);
    if (opcode.componentBits && Element_getInfo(point).sizeBytes == 16)
        return String_format(
            "{.reg .b64 x,y; .reg .b32 a,b,c,d; mov.b128 {x,y},%%1; mov.b64 {a,b},x; "
            "mov.b64 {c,d},y; %s [%%0],{a,b,c,d};}",
            mnemonic.text);
    if (opcode.componentBits)
        return String_format("{.reg .b%u a,b; mov.b%u {a,b},%%1; %s [%%0],{a,b};}",
                             opcode.componentBits, 2 * opcode.componentBits, mnemonic.text);
    if (point->op == OP_INC)
        return String_format("{.reg .b32 a; neg.s32 a,%%1; %s [%%0],a;}", mnemonic.text);
    return String_format("%s [%%0],%%1;", mnemonic.text);
}

static ShortString formatCasTemplate(const Point *point) {
    const uint32_t elementBytes = Element_getInfo(point).sizeBytes;
    const ShortString suffix = String_format("cas.b%u", elementBytes < 4 ? 32 : 8 * elementBytes);
    return String_format("%s %%0,[%%1],%%2,%%3;", formatMnemonic(point, "atom", suffix.text).text);
}

bool Ptx_hasRedForm(const Point *point) {
    return point->op != OP_EXCH && (point->order == ORDER_RELAXED || point->order == ORDER_RELEASE);
}

ShortString Ptx_formatIntegerTemplate(const Point *point, const char *opcode, bool returnsValue) {
    const bool usesRed = !returnsValue && Ptx_hasRedForm(point);
    return String_format("%s %s;", formatMnemonic(point, usesRed ? "red" : "atom", opcode).text,
                         returnsValue ? "%0,[%1],%2"
                         : usesRed    ? "[%0],%1"
                                      : "_,[%0],%1");
}

PtxTemplates Ptx_buildTemplates(const Point *point, uint32_t arch) {
    const PtxOpcode opcode = selectOpcode(point, arch);
    PtxTemplates templates = {
        .implementation = opcode.implementation,
        .lock = String_format("atom.acquire.%s.cas.b32 %%0,[%%1],0,1;",
                              formatScopeAndSpace(point).text),
        .unlock = String_format("st.release.%s.b32 [%%0],0;", formatScopeAndSpace(point).text),
    };
    if (opcode.implementation != ATOMIC_IMPL_NONE)
        templates.cas = formatCasTemplate(point);
    if (!*opcode.suffix.text)
        return templates;
    templates.atom = formatAtomTemplate(point, opcode);
    if (Ptx_hasRedForm(point))
        templates.red = formatRedTemplate(point, opcode);
    return templates;
}

const char *Ptx_getIntrinsicName(const Point *point) {
    static const char *const names[] = {
        [OP_ADD] = "atomicAdd", [OP_MIN] = "atomicMin",  [OP_MAX] = "atomicMax",
        [OP_AND] = "atomicAnd", [OP_OR] = "atomicOr",    [OP_XOR] = "atomicXor",
        [OP_INC] = NULL,        [OP_EXCH] = "atomicExch"};
    const Op op = point->op;
    const ElementInfo element = Element_getInfo(point);
    const bool hasIntrinsic = !element.isFloat ||
                              (element.scalarType == TYPE_F64 && op == OP_ADD) ||
                              (element.scalarType == TYPE_F32 && (op == OP_ADD || op == OP_EXCH));
    return hasIntrinsic ? names[op] : NULL;
}
