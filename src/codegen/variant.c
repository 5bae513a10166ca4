#include "codegen/variant.h"

#include "config/element_type.h"
#include "config/table_layout.h"
#include "kernels/harness/launch_params.h"

static bool usesAtomicOp(const KernelVariant *variant) {
    return !Variant_hasAnyTrait(variant, TRAIT_NO_ATOMIC | TRAIT_LOCKS | TRAIT_PASSES);
}

static const char *getKernelUnsupportedReason(const KernelVariant *variant) {
    const Point *point = &variant->point;
    const Op op = point->op;
    const ElementInfo element = Element_getInfo(point);
    if (Variant_hasAnyTrait(variant, TRAIT_SKIPS) && !Op_isMonotonic(point))
        return "only min, max, and and or can skip an update";
    if (Variant_hasAnyTrait(variant, TRAIT_COMBINES) && (op == OP_INC || op == OP_EXCH))
        return "updates of inc and exch cannot be combined into one";
    if (Variant_hasAnyTrait(variant, TRAIT_COMBINES) && point->metric == METRIC_LATENCY)
        return "this kernel defers its updates, so a single update has no measurable latency";
    if (Variant_hasAnyTrait(variant, TRAIT_SHARED_SLOTS | TRAIT_COPIES) &&
        TableLayout_isPerBlock(point))
        return "this kernel is an optimization for global memory, and these addresses are in "
               "shared "
               "memory";
    if (Variant_hasAnyTrait(variant, TRAIT_COPIES) && point->scope == SCOPE_BLOCK)
        return "many blocks merge the copies, which with block scope is a data race";
    if (Variant_hasAnyTrait(variant, TRAIT_SUBTRACTS) &&
        (op != OP_ADD || element.isFloat || variant->ptx.implementation == ATOMIC_IMPL_CAS_LOOP ||
         element.componentCount > 1))
        return "this kernel adds and subtracts: it needs an instruction for add on u32, s32 or u64";
    if (Variant_hasAnyTrait(variant, TRAIT_PACKED) &&
        (op != OP_ADD || element.isFloat || element.sizeBytes != 4))
        return "16-bit counters need --op add on u32 or s32";
    if (Variant_hasAnyTrait(variant, TRAIT_TWO_WORDS) && (op != OP_ADD || point->type != TYPE_U64))
        return "two 32-bit adds with a carry need --op add on u64";
    if (Variant_hasAnyTrait(variant, TRAIT_AS_INTEGER) &&
        ((op != OP_MIN && op != OP_MAX) || (point->type != TYPE_F32 && point->type != TYPE_F64)))
        return "integer atomics on floats need --op min or max on f32 or f64";
    if (Variant_hasAnyTrait(variant, TRAIT_AS_INTEGER) &&
        variant->ptx.implementation == ATOMIC_IMPL_CAS_LOOP)
        return "cluster memory has no usable 64-bit min or max";
    if (Variant_hasAnyTrait(variant, TRAIT_SCALAR) && element.componentCount > 1)
        return "this kernel needs a scalar --type";
    if (Variant_hasAnyTrait(variant, TRAIT_DEFERS_RETURN) && point->metric == METRIC_LATENCY)
        return "this kernel defers its return values, so a single update has no measurable latency";
    if (Variant_hasAnyTrait(variant, TRAIT_UNIFORM) &&
        (point->indices || point->conflict < 100 || point->targets > 1 || point->width > 1 ||
         point->among == SHARING_WARP || point->metric == METRIC_LATENCY))
        return "this kernel measures the throughput of one block-uniform address: it needs "
               "--conflict 100 and one target";
    return NULL;
}

static const char *getIndexBitsInvalidReason(const Point *point) {
    return point->indexbits % 8 || point->indexbits & (point->indexbits - 1)
               ? "--indexbits must be 8, 16, 32 or 64"
               : NULL;
}

const char *Point_getCallUnsupportedReason(const Point *point) {
    if (point->space != SPACE_GLOBAL || point->scope == SCOPE_BLOCK)
        return "a scatter call updates global memory from all blocks";
    if (point->metric != METRIC_THROUGHPUT || point->build != BUILD_RELEASE)
        return "a scatter call is timed only for the throughput of a release build";
    if (point->grid || (!point->indices && point->lanes != WARP_SIZE))
        return "a scatter call chooses its grid and uses all lanes: remove --grid and --lanes";
    if (point->op == OP_INC || point->op == OP_EXCH || point->type == TYPE_U128)
        return "a scatter call cannot be verified for inc, exch or u128";
    if (point->operand != OPERAND_ONE && point->operand != OPERAND_LOADED)
        return "a scatter call needs --operand one or loaded";
    return getIndexBitsInvalidReason(point);
}

const char *Point_getStrategyUnsupportedReason(const Point *point) {
    if (point->op != OP_ADD || Element_getInfo(point).componentCount > 1)
        return "this strategy needs --op add on a scalar type";
    if (point->scope != SCOPE_DEVICE || point->order != ORDER_RELAXED)
        return "this strategy uses relaxed atomics with device scope";
    return NULL;
}

static const char *getStrategyUnsupportedReason(const KernelVariant *variant) {
    enum { BULK_ALIGNMENT = 16, BULK_MAX_ROW_BYTES = 4096 };
    const Point *point = &variant->point;
    const ElementInfo element = Element_getInfo(point);
    const uint32_t rowBytes = point->width * element.sizeBytes;
    if (Point_getStrategyUnsupportedReason(point))
        return Point_getStrategyUnsupportedReason(point);
    if (Variant_hasAnyTrait(variant, TRAIT_UNIT_WIDTH) && point->width > 1)
        return "this strategy needs --width 1";
    if (Variant_hasAnyTrait(variant, TRAIT_REPRODUCIBLE) && !element.isFloat)
        return "an integer sum is reproducible with any kernel";
    if (Variant_hasAnyTrait(variant, TRAIT_BULK) && variant->arch < 90)
        return "bulk reductions need sm_90 or later";
    if (Variant_hasAnyTrait(variant, TRAIT_BULK) &&
        (rowBytes % BULK_ALIGNMENT || rowBytes > BULK_MAX_ROW_BYTES ||
         point->operand != OPERAND_LOADED))
        return "bulk reductions need --operand loaded, and rows of 16 to 4096 bytes in steps of 16";
    return NULL;
}

static bool hasCrossBlockSharing(const KernelVariant *variant) {
    const Point *point = &variant->point;
    if (TableLayout_isPerBlock(point))
        return point->space == SPACE_CLUSTER;
    if (point->grid == 1)
        return false;
    return point->indices || (point->conflict > 0 && point->among == SHARING_GRID);
}

static const char *getUnsupportedReason(const KernelVariant *variant) {
    const Point *point = &variant->point;
    const char *reason = Element_getInvalidReason(point);
    if (!reason) // `code` exports any kernel as a call, so indexbits is always validated
        reason = variant->isCall ? Point_getCallUnsupportedReason(point)
                                 : getIndexBitsInvalidReason(point);
    if (!reason && Variant_hasAnyTrait(variant, TRAIT_PASSES))
        return getStrategyUnsupportedReason(variant);
    if (reason || (reason = getKernelUnsupportedReason(variant)))
        return reason;
    if (point->space == SPACE_CLUSTER && variant->arch < 90)
        return "clusters need sm_90 or later";
    if (usesAtomicOp(variant) && variant->ptx.implementation == ATOMIC_IMPL_NONE)
        return "128-bit atomics need sm_90 or later; try --kernel lock";
    if (point->scope == SCOPE_BLOCK && !Variant_hasAnyTrait(variant, TRAIT_NO_ATOMIC) &&
        hasCrossBlockSharing(variant))
        return "block scope on addresses that other blocks use is a data race; try --among block";
    if (point->metric == METRIC_LATENCY && (point->indices || point->updates > 0))
        return "latency is measured under a steady load, not with --updates or --indices";
    return NULL;
}

// With TRAIT_AS_INTEGER or TRAIT_TWO_WORDS, an update is implemented like that of an integer type.
static void applyIntegerImplementation(KernelVariant *variant) {
    if (!Variant_hasAnyTrait(variant, TRAIT_AS_INTEGER | TRAIT_TWO_WORDS))
        return;
    Point integerPoint = variant->point;
    integerPoint.type = integerPoint.type == TYPE_F64 ? TYPE_U64 : TYPE_U32;
    const PtxTemplates integerPtx = Ptx_buildTemplates(&integerPoint, variant->arch);
    variant->ptx.implementation = integerPtx.implementation;
}

bool Variant_init(KernelVariant *variant, const Point *point, uint32_t arch, Error *error) {
    *variant = (KernelVariant){*point, arch, .ptx = Ptx_buildTemplates(point, arch)};
    if (!KernelSource_load(&variant->kernel, Point_getValue(point, KNOB_KERNEL), error)) {
        error->kind = ERROR_FAILED;
        return false;
    }
    applyIntegerImplementation(variant);
    variant->isCall = Point_requiresCall(point) || Variant_hasAnyTrait(variant, TRAIT_PASSES);
    const char *reason = getUnsupportedReason(variant);
    if (reason) {
        Variant_free(variant);
        return FAIL(error, ERROR_UNSUPPORTED, "%s", reason);
    }
    const AtomicImplementation implementation = variant->ptx.implementation;
    variant->hasRetryLoop = Variant_hasAnyTrait(variant, TRAIT_RETRIES) ||
                            (usesAtomicOp(variant) && implementation == ATOMIC_IMPL_CAS_LOOP);
    const bool hasIndices = point->indices;
    variant->runLength = hasIndices && Variant_hasAnyTrait(variant, TRAIT_RUNS) && point->width == 1
                             ? LAUNCH_RUN_LENGTH
                             : 1;
    // Shared memory serves one warp-wide atomic per cycle, which is faster than address generation.
    // It has no cache, so reusing each address for several updates does not bias the result.
    const bool reusesAddress = point->space == SPACE_SHARED && !hasIndices &&
                               Variant_hasAnyTrait(variant, TRAIT_DIRECT) &&
                               implementation == ATOMIC_IMPL_NATIVE;
    variant->featureMask =
        TableLayout_getFeatures(point) | (reusesAddress ? PATTERN_REUSE_ADDRESS : 0);
    return true;
}

void Variant_free(KernelVariant *variant) {
    KernelSource_free(&variant->kernel);
}

bool Variant_flushesSubnormals(const KernelVariant *variant) {
    const OperationSpec operation = Element_getOperationSpec(&variant->point);
    return operation.operand == OPERAND_TINY && operation.scalarType == TYPE_F32 &&
           !variant->hasRetryLoop && variant->ptx.implementation == ATOMIC_IMPL_NATIVE &&
           !Variant_hasAnyTrait(variant, TRAIT_NO_ATOMIC);
}

bool Variant_isAlwaysBlocking(const KernelVariant *variant) {
    const Point *point = &variant->point;
    return point->space == SPACE_CLUSTER && Element_getInfo(point).sizeBytes == 8 &&
           point->op != OP_EXCH && !Variant_hasAnyTrait(variant, TRAIT_TWO_WORDS);
}

const char *Variant_getNote(const KernelVariant *variant) {
    const PtxTemplates *ptx = &variant->ptx;
    if (Variant_hasAnyTrait(variant, TRAIT_LOCKS) && variant->point.order != ORDER_RELAXED)
        return "a lock always uses acquire and release ordering, regardless of --order";
    if (!usesAtomicOp(variant) || Variant_hasAnyTrait(variant, TRAIT_RETRIES))
        return NULL;
    if (ptx->implementation == ATOMIC_IMPL_CAS_LOOP)
        return "no native instruction: emulated with a CAS loop";
    if (ptx->implementation == ATOMIC_IMPL_COMPILER_CAS_LOOP)
        return "no native instruction: the compiler generates a CAS loop";
    if (Variant_isAlwaysBlocking(variant))
        return "the thread waits for each update, to test whether the address is in its own block";
    if (!Ptx_hasRedForm(&variant->point) && !Variant_hasAnyTrait(variant, TRAIT_RETURNS))
        return "red has no such form: atom is used, and its return value is discarded";
    return NULL;
}
