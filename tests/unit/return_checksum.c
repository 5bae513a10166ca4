// Tests the verification of return values with simulated sequences of atomic updates.
#include "backend/verify_result.h"
#include "codegen/kernel_source.h"
#include "config/element_type.h"
#include "tests/unit.h"
#include "util/memory.h"

enum { ELEMENT_COUNT = 3, UPDATE_COUNT = 300 };

typedef enum {
    FAULT_NONE,
    FAULT_DUPLICATE,     // an element's second update returns the same value as its first
    FAULT_NEW_VALUE,     // every update returns the value that it stored
    FAULT_OTHER_ELEMENT, // every update returns the value of the next element
    FAULT_COUNT
} Fault;

// Rounds `integer`, in units of 2^Operand_getExponent(), to the nearest value of the scalar type.
static unsigned long long encodeFloat(OperationSpec operation, double integer) {
    const int fractionBits = Scalar_getPrecision(operation.scalarType) - 1;
    const int bias = (1 << (Scalar_getBitWidth(operation.scalarType) - 2 - fractionBits)) - 1;
    const double value = ldexp(integer, Operand_getExponent(operation));
    const int exponent = (int)fmax(ilogb(value), 1 - bias);
    return ((unsigned long long)(exponent + bias - 1) << fractionBits) +
           (unsigned long long)rint(ldexp(value, fractionBits - exponent));
}

static unsigned long long applyUpdate(OperationSpec operation, unsigned long long oldBits,
                                      unsigned long long integer) {
    const bool isFloat = Scalar_getPrecision(operation.scalarType);
    const unsigned long long bits = isFloat ? encodeFloat(operation, (double)integer) : integer;
    // The only negative floating-point value is -infinity, so those compare as signed integers.
    const bool isSigned = isFloat || operation.scalarType == TYPE_S32;
    const unsigned long long signBit =
        isSigned ? 1ULL << (Scalar_getBitWidth(operation.scalarType) - 1) : 0;
    const bool isLess = (bits ^ signBit) < (oldBits ^ signBit);
    switch (operation.op) {
    case OP_MIN: return isLess ? bits : oldBits;
    case OP_MAX: return isLess ? oldBits : bits;
    case OP_AND: return oldBits & bits;
    case OP_OR: return oldBits | bits;
    case OP_XOR: return oldBits ^ bits;
    case OP_EXCH: return bits;
    default:
        return isFloat ? encodeFloat(operation,
                                     Verify_decodeFloat(operation, oldBits) + (double)integer)
                       : (oldBits + bits) & Scalar_getMask(operation.scalarType);
    }
}

static bool doChecksumsMatch(OperationSpec operation, Fault fault) {
    const unsigned long long identity = Operand_getIdentityBits(operation);
    unsigned long long table[ELEMENT_COUNT] = {identity, identity, identity}, returnChecksum = 0;
    for (unsigned i = 0; i < UPDATE_COUNT; i++) {
        const unsigned element = i % ELEMENT_COUNT;
        const unsigned long long integer = Operand_generateInteger(operation, 1, i);
        unsigned long long returnedBits = table[element];
        table[element] = applyUpdate(operation, table[element], integer);
        if (fault == FAULT_DUPLICATE && i == ELEMENT_COUNT)
            returnedBits = identity;
        else if (fault == FAULT_NEW_VALUE)
            returnedBits = table[element];
        else if (fault == FAULT_OTHER_ELEMENT)
            returnedBits = table[(element + 1) % ELEMENT_COUNT];
        returnChecksum += Verify_hashTransition(element, returnedBits,
                                                applyUpdate(operation, returnedBits, integer));
    }
    VerifyTotals totals = {0};
    for (unsigned element = 0; element < ELEMENT_COUNT; element++)
        Verify_updateChecksum(operation, table[element], element, &totals);
    return totals.checksum == returnChecksum;
}

TEST(checksumsMatchOnlyForCorrectReturnValues) {
    Point point = Point_createDefault();
    for (point.op = OP_ADD; point.op <= OP_EXCH; point.op++) {
        for (point.type = TYPE_U32; point.type <= TYPE_BF16; point.type++) {
            point.operand = point.op == OP_INC ? OPERAND_ONE : OPERAND_RANDOM;
            for (Fault fault = FAULT_NONE; !Element_getInvalidReason(&point) && fault < FAULT_COUNT;
                 fault++)
                if (doChecksumsMatch(Element_getOperationSpec(&point), fault) !=
                    (fault == FAULT_NONE))
                    fail_msg("incorrect outcome for %s with fault %d", Point_format(&point).text,
                             fault);
        }
    }
}

TEST(transitionHashDependsOnComponent) {
    assert_int_not_equal(Verify_hashTransition(0, 0, 1), Verify_hashTransition(1, 0, 1));
    assert_int_not_equal(Verify_hashTransition(0, 0, 1), Verify_hashTransition(1ULL << 32, 0, 1));
}

TEST(sumIsLargeFromTwoToThePrecision) {
    for (ElementType type = TYPE_F32; type <= TYPE_BF16; type++) {
        for (OperandKind operand = OPERAND_ONE; operand <= OPERAND_TINY; operand++) {
            const OperationSpec operation = {OP_ADD, type, operand, false, SIGN_MIXED};
            const double limit = ldexp(1, Scalar_getPrecision(type));
            VerifyTotals totals = {0};
            Verify_updateChecksum(operation, encodeFloat(operation, limit - 1), 0, &totals);
            assert_int_equal(totals.largeSumCount, 0);
            Verify_updateChecksum(operation, encodeFloat(operation, limit), 1, &totals);
            assert_int_equal(totals.largeSumCount, 1);
        }
    }
}

TEST(mismatchFailsOnlyIfItViolatesReturnsOld) {
    static const struct {
        unsigned traits, largeSumCount;
        bool retryAborted;
        ResultStatus status;
        const char *note;
    } cases[] = {
        {TRAIT_RETURNS_OLD, 0, false, STATUS_FAILED, "return values are incorrect"},
        {TRAIT_RETURNS_OLD, 0, true, STATUS_FAILED, "return values are incorrect"},
        {TRAIT_RETURNS_OLD | TRAIT_COMBINES, 0, false, STATUS_FAILED,
         "return values are incorrect"},
        {TRAIT_RETURNS_OLD | TRAIT_DIRECT, 1, false, STATUS_FAILED, "return values are incorrect"},
        {TRAIT_RETURNS_OLD, 1, false, STATUS_OK, "may be rounded"},
        {TRAIT_RETURNS_OLD | TRAIT_COMBINES, 0, true, STATUS_OK, "timed out"},
        {TRAIT_RETURNS, 0, false, STATUS_OK, "define KERNEL_RETURNS_OLD"},
    };
    const Point point = Point_createDefault();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const VerifyTotals totals = {.checksum = 7, .largeSumCount = cases[i].largeSumCount};
        Result result = Result_create(&point, &(DeviceInfo){0});
        result.verifyStatus = VERIFY_EXACT;
        Verify_applyReturnChecksum(&result, cases[i].traits, &totals, 7, cases[i].retryAborted);
        assert_string_equal(result.note, "");
        Verify_applyReturnChecksum(&result, cases[i].traits, &totals, 8, cases[i].retryAborted);
        assert_int_equal(result.status, cases[i].status);
        assert_int_equal(result.verifyStatus == VERIFY_EXACT, cases[i].status == STATUS_OK);
        assert_contains(result.note, cases[i].note);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksumsMatchOnlyForCorrectReturnValues),
        cmocka_unit_test(transitionHashDependsOnComponent),
        cmocka_unit_test(sumIsLargeFromTwoToThePrecision),
        cmocka_unit_test(mismatchFailsOnlyIfItViolatesReturnsOld),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
