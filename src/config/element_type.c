#include "config/element_type.h"

ElementInfo Element_getInfo(const Point *point) {
    static const ElementInfo infoByType[] = {
        [TYPE_U32] = {4, TYPE_U32, 1, false},    [TYPE_S32] = {4, TYPE_S32, 1, false},
        [TYPE_U64] = {8, TYPE_U64, 1, false},    [TYPE_F32] = {4, TYPE_F32, 1, true},
        [TYPE_F64] = {8, TYPE_F64, 1, true},     [TYPE_F16] = {2, TYPE_F16, 1, true},
        [TYPE_BF16] = {2, TYPE_BF16, 1, true},   [TYPE_F16X2] = {4, TYPE_F16, 2, true},
        [TYPE_BF16X2] = {4, TYPE_BF16, 2, true}, [TYPE_F32X2] = {8, TYPE_F32, 2, true},
        [TYPE_F32X4] = {16, TYPE_F32, 4, true},  [TYPE_U128] = {16, TYPE_U64, 2, false},
    };
    return infoByType[point->type];
}

OperationSpec Element_getOperationSpec(const Point *point) {
    return (OperationSpec){.op = point->op,
                           .scalarType = Element_getInfo(point).scalarType,
                           .operand = point->operand};
}

bool Point_needsClearedTable(const Point *point) {
    return point->indices || point->updates > 0 || point->operand == OPERAND_RISING;
}

bool Op_isMonotonic(const Point *point) {
    const Op op = point->op;
    return op == OP_MIN || op == OP_MAX || op == OP_AND || op == OP_OR;
}

const char *Element_getInvalidReason(const Point *point) {
    const OperationSpec operation = Element_getOperationSpec(point);
    const bool isFloat = Element_getInfo(point).isFloat;
    if (isFloat && (operation.op == OP_AND || operation.op == OP_OR || operation.op == OP_XOR))
        return "and, or and xor need an integer type";
    if (operation.op == OP_INC && operation.scalarType != TYPE_U32)
        return "inc exists for u32 only; use --op add";
    if (operation.op == OP_INC && operation.operand != OPERAND_ONE)
        return "inc always adds 1, so it needs --operand one";
    if (operation.operand == OPERAND_TINY && !isFloat)
        return "a tiny operand is a subnormal, which needs a float type";
    if (operation.operand == OPERAND_SIGNED && !isFloat)
        return "a signed operand needs a float type; for s32, --operand random has both signs";
    return NULL;
}
