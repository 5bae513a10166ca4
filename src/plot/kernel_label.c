#include "plot/kernel_label.h"

static const struct {
    const char *functionName, *plainUpdate;
} OPERATIONS[] = {
    [OP_ADD] = {"atomicAdd", "*p += v"},
    [OP_MIN] = {"atomicMin", "*p = min(*p, v)"},
    [OP_MAX] = {"atomicMax", "*p = max(*p, v)"},
    [OP_AND] = {"atomicAnd", "*p &= v"},
    [OP_OR] = {"atomicOr", "*p |= v"},
    [OP_XOR] = {"atomicXor", "*p ^= v"},
    [OP_INC] = {"atomicInc", "++*p"},
    [OP_EXCH] = {"atomicExch", "*p = v"},
};

ShortString KernelLabel_formatCuda(const Point *point, BackendKind backend) {
    static const char *const scopeSuffixes[] = {
        [SCOPE_DEVICE] = "", [SCOPE_BLOCK] = "_block", [SCOPE_SYSTEM] = "_system"};
    if (backend == BACKEND_CPU && point->kernel != KERNEL_PLAIN)
        return (ShortString){""};
    const char *plainUpdate = OPERATIONS[point->op].plainUpdate;
    const char *unscopedName = OPERATIONS[point->op].functionName;
    const ShortString function = String_format("%s%s", unscopedName, scopeSuffixes[point->scope]);
    const char *name = function.text;
    switch (point->kernel) {
    case KERNEL_RED: return String_format("%s(p, v)", name);
    case KERNEL_ATOM: return String_format("old = %s(p, v)", name);
    case KERNEL_PLAIN: return String_format("%s", plainUpdate);
    case KERNEL_CAS: return String_format("atomicCAS%s loop", scopeSuffixes[point->scope]);
    case KERNEL_LOCK: return String_format("lock; %s; unlock", plainUpdate);
    case KERNEL_PEEK: return String_format("%s if *p changes", name);
    case KERNEL_THREAD: return String_format("%s(p, threadTotal)", name);
    case KERNEL_WARP: return String_format("%s(p, warpTotal)", name);
    case KERNEL_BLOCK: return String_format("%s(p, blockTotal)", name);
    case KERNEL_PRIVATE: return String_format("%s in shared memory", unscopedName);
    case KERNEL_REPLICATE: return String_format("%s(&copy[i], v)", name);
    case KERNEL_CACHE: return String_format("%s in a shared hash table", unscopedName);
    case KERNEL_PACKED: return String_format("%s on 16-bit shared counters", unscopedName);
    case KERNEL_PRIVATE_CARRY: return String_format("two 32-bit adds in shared memory");
    case KERNEL_CARRY: return String_format("%s on each 32-bit word", name);
    case KERNEL_AS_INT: return String_format("%s((int *)p, bits)", name);
    case KERNEL_WARP_SCAN: return String_format("%s(p, warpTotal) + rank", name);
    case KERNEL_BLOCK_SCAN: return String_format("%s(p, blockTotal) + rank", name);
    case KERNEL_UNIFORM: return String_format("%s(&total, v)", name);
    case KERNEL_NAIVE:
        return String_format("%s(p, %s)", name,
                             point->op == OP_ADD && point->operand == OPERAND_ONE ? "1" : "v");
    case KERNEL_RED_RED: return String_format("%s(p, 2*v); %s(p, -v)", name, name);
    case KERNEL_RED_PLAIN: return String_format("%s(p, 2*v); *p -= v", name);
    case KERNEL_VECTOR: return String_format("vector atomics");
    case KERNEL_BULK: return String_format("bulk reduction");
    case KERNEL_SEGMENT: return String_format("segmented reduction");
    case KERNEL_ROWCACHE: return String_format("shared row cache");
    case KERNEL_TILE: return String_format("sort tiles, reduce");
    case KERNEL_SORT: return String_format("sort, then reduce");
    case KERNEL_PARTITION: return String_format("partition, reduce");
    case KERNEL_FIXED: return String_format("fixed-point sum");
    case KERNEL_FILE: break;
    }
    return (ShortString){""};
}
