#include "backend/verify_result.h"
#include "tests/unit.h"

static VerifyTotals verifyComponent(OperationSpec operation, ExpectedValue expected,
                                    unsigned long long bits) {
    VerifyTotals totals = {0};
    Verify_checkComponent(operation, expected, bits, &totals);
    return totals;
}

static unsigned getFloatBits(float value) {
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static int32_t applyOp(Op op, int32_t a, int32_t b) {
    switch (op) {
    case OP_MIN: return a < b ? a : b;
    case OP_MAX: return a > b ? a : b;
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_EXCH: return b;
    default: return (int32_t)((uint32_t)a + (uint32_t)b);
    }
}

TEST(integerOpAcceptsOnlyExactResult) {
    for (Op op = OP_ADD; op <= OP_EXCH; op++) {
        const OperationSpec operation = {op, TYPE_S32, op == OP_INC ? OPERAND_ONE : OPERAND_RANDOM,
                                         false, SIGN_MIXED};
        int32_t accumulator = (int32_t)Operand_getIdentityBits(operation);
        for (unsigned updateIndex = 0; updateIndex < 20; updateIndex++)
            accumulator = applyOp(op, accumulator,
                                  (int32_t)Operand_generateInteger(operation, 1, updateIndex));
        for (uint32_t flippedBit = 0; flippedBit < 2; flippedBit++) {
            const uint32_t bits = (uint32_t)accumulator ^ flippedBit << 9;
            ExpectedValue expected = {0};
            for (unsigned updateIndex = 0; updateIndex < 20; updateIndex++)
                ExpectedValue_merge(
                    operation, &expected,
                    ExpectedValue_createFromUpdate(
                        operation, Operand_generateInteger(operation, 1, updateIndex), bits));
            assert_int_equal(verifyComponent(operation, expected, bits).mismatchCount, flippedBit);
        }
    }
}

TEST(elementWithoutUpdatesMustEqualIdentity) {
    const OperationSpec operation = {OP_MIN, TYPE_F32, OPERAND_ONE, false, SIGN_MIXED};
    assert_int_equal(
        verifyComponent(operation, (ExpectedValue){0}, getFloatBits(INFINITY)).mismatchCount, 0);
    assert_int_equal(verifyComponent(operation, (ExpectedValue){0}, getFloatBits(1)).mismatchCount,
                     1);
}

TEST(floatSumAcceptsRoundingAndRejectsLostUpdate) {
    const OperationSpec operation = {OP_ADD, TYPE_F32, OPERAND_RANDOM, false, SIGN_MIXED};
    ExpectedValue expected = {0};
    float sum = 0, sumWithLostUpdate = 0;
    for (unsigned updateIndex = 0; updateIndex < 1000; updateIndex++) {
        const unsigned long long integer = Operand_generateInteger(operation, 1, updateIndex);
        ExpectedValue_merge(operation, &expected,
                            ExpectedValue_createFromUpdate(operation, integer, 0));
        sum += ldexpf((float)integer, Operand_getExponent(operation));
        sumWithLostUpdate +=
            updateIndex == 500 ? 0 : ldexpf((float)integer, Operand_getExponent(operation));
    }
    assert_int_equal(verifyComponent(operation, expected, getFloatBits(sum)).roundedCount, 1);
    assert_int_equal(
        verifyComponent(operation, expected, getFloatBits(sumWithLostUpdate)).mismatchCount, 1);
    assert_int_equal(verifyComponent(operation, expected, getFloatBits(NAN)).mismatchCount, 1);
}

static float addFloats(float a, float b) {
    return a + b;
}

static float getMaxOfBits(float a, float b) {
    return (int32_t)getFloatBits(a) > (int32_t)getFloatBits(b) ? a : b;
}

static float getMinOfBits(float a, float b) {
    return (int32_t)getFloatBits(a) < (int32_t)getFloatBits(b) ? a : b;
}

static float getMaxIgnoringNegativeZero(float a, float b) {
    return b == 0 ? a : fmaxf(a, b);
}

static float addMagnitude(float a, float b) {
    return a + fabsf(b);
}

static float addWithLostUpdates(float a, float b) {
    return fabsf(b) < 0.03F ? a : a + b;
}

// Returns the mismatch count after `combine` applies 1,000 f32 operands of OPERAND_SIGNED.
static unsigned long long countSignedMismatches(Op op, OperandSign sign,
                                                float (*combine)(float, float)) {
    const OperationSpec operation = {op, TYPE_F32, OPERAND_SIGNED, false, sign};
    ExpectedValue expected = {0};
    float accumulator = op == OP_ADD ? 0 : op == OP_MIN ? INFINITY : -INFINITY;
    for (unsigned updateIndex = 0; updateIndex < 1000; updateIndex++) {
        const unsigned long long integer = Operand_generateInteger(operation, 1, updateIndex);
        const float magnitude =
            ldexpf((float)Operand_getMagnitude(operation, integer), Operand_getExponent(operation));
        accumulator =
            combine(accumulator, Operand_isNegative(operation, integer) ? -magnitude : magnitude);
        ExpectedValue_merge(operation, &expected,
                            ExpectedValue_createFromUpdate(operation, integer, 0));
    }
    return verifyComponent(operation, expected, getFloatBits(accumulator)).mismatchCount;
}

TEST(signedOperandsExposeSignBugsInOneOfTwoVerifications) {
    static const struct {
        Op op;
        float (*combine)(float, float);
        unsigned mixedMismatchCount, singleSignMismatchCount;
    } cases[] = {
        {OP_MAX, fmaxf, 0, 0},
        {OP_MAX, getMaxOfBits, 0, 1},
        {OP_MAX, getMaxIgnoringNegativeZero, 0, 1},
        {OP_MIN, fminf, 0, 0},
        {OP_MIN, getMinOfBits, 1, 0},
        {OP_ADD, addFloats, 0, 0},
        {OP_ADD, addMagnitude, 1, 0},
        {OP_ADD, addWithLostUpdates, 1, 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const OperandSign sign = Verify_getSingleSign((OperationSpec){.op = cases[i].op});
        assert_int_equal(countSignedMismatches(cases[i].op, SIGN_MIXED, cases[i].combine),
                         cases[i].mixedMismatchCount);
        assert_int_equal(countSignedMismatches(cases[i].op, sign, cases[i].combine),
                         cases[i].singleSignMismatchCount);
    }
}

TEST(negativeSumIsExactAndNanIsRejected) {
    const OperationSpec operation = {OP_ADD, TYPE_F32, OPERAND_SIGNED, false, SIGN_MIXED};
    ExpectedValue expected = ExpectedValue_createFromUpdate(operation, 1 << 22, 0);
    ExpectedValue_merge(operation, &expected,
                        ExpectedValue_createFromUpdate(operation, OPERAND_SIGN_BIT | 1 << 23, 0));
    const VerifyTotals totals = verifyComponent(operation, expected, getFloatBits(-0.25F));
    assert_int_equal(totals.mismatchCount + totals.roundedCount, 0);
    assert_int_equal(verifyComponent(operation, expected, getFloatBits(0.25F)).mismatchCount, 1);
    assert_int_equal(
        verifyComponent(operation, (ExpectedValue){0, 0, 9}, getFloatBits(NAN)).mismatchCount, 1);
}

TEST(sumOfOnesIsExactUntilSaturation) {
    const OperationSpec f32Add = {OP_ADD, TYPE_F32, OPERAND_ONE, false, SIGN_MIXED},
                        bf16Add = {OP_ADD, TYPE_BF16, OPERAND_ONE, false, SIGN_MIXED};
    assert_int_equal(
        verifyComponent(f32Add, (ExpectedValue){9000000, 0, 9000000}, getFloatBits(8999999))
            .mismatchCount,
        1);
    assert_int_equal(
        verifyComponent(f32Add, (ExpectedValue){1 << 25, 0, 1 << 25}, getFloatBits(1 << 24))
            .roundedCount,
        1);
    assert_int_equal(verifyComponent(bf16Add, (ExpectedValue){999, 0, 999}, getFloatBits(256) >> 16)
                         .roundedCount,
                     1);
    assert_int_equal(verifyComponent(bf16Add, (ExpectedValue){999, 0, 999}, getFloatBits(255) >> 16)
                         .mismatchCount,
                     1);
}

TEST(subnormalLossIsAcceptedOnlyWithFlushToZero) {
    for (unsigned flushesSubnormals = 0; flushesSubnormals <= 1; flushesSubnormals++) {
        const OperationSpec operation = {OP_ADD, TYPE_F32, OPERAND_TINY, flushesSubnormals,
                                         SIGN_MIXED};
        assert_int_equal(verifyComponent(operation, (ExpectedValue){9, 0, 9}, 0).mismatchCount,
                         !flushesSubnormals);
    }
}

TEST(overflowIsAcceptedOnlyWithinRoundingBound) {
    const OperationSpec operation = {OP_ADD, TYPE_F16, OPERAND_RISING, false, SIGN_MIXED};
    assert_int_equal(
        verifyComponent(operation, (ExpectedValue){126942ULL << 20, 0, 993}, 0x7c00).roundedCount,
        1);
    assert_int_equal(
        verifyComponent(operation, (ExpectedValue){100ULL << 20, 0, 993}, 0x7c00).mismatchCount, 1);
}

TEST(floatMaxIdentityIsNegativeInfinity) {
    assert_int_equal(
        Operand_getIdentityBits((OperationSpec){OP_MAX, TYPE_F32, OPERAND_ONE, false, SIGN_MIXED}),
        getFloatBits(-INFINITY));
}

TEST(lostUpdatesFailResultUnlessKernelAllowsRaces) {
    const Point point = Point_createDefault();
    const OperationSpec operation = {OP_ADD, TYPE_U32, OPERAND_ONE, false, SIGN_MIXED};
    const VerifyTotals totals = verifyComponent(operation, (ExpectedValue){200, 0, 200}, 150);
    for (int allowsRaces = 0; allowsRaces < 2; allowsRaces++) {
        Result result = Result_create(&point, &(DeviceInfo){0});
        result.gops = 1;
        Verify_applyTotals(&result, operation, &totals, allowsRaces);
        assert_int_equal(result.status, allowsRaces ? STATUS_OK : STATUS_FAILED);
        assert_int_equal(isnan(result.gops) != 0, !allowsRaces);
        assert_near(result.lostPct, 25, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integerOpAcceptsOnlyExactResult),
        cmocka_unit_test(elementWithoutUpdatesMustEqualIdentity),
        cmocka_unit_test(floatSumAcceptsRoundingAndRejectsLostUpdate),
        cmocka_unit_test(signedOperandsExposeSignBugsInOneOfTwoVerifications),
        cmocka_unit_test(negativeSumIsExactAndNanIsRejected),
        cmocka_unit_test(sumOfOnesIsExactUntilSaturation),
        cmocka_unit_test(subnormalLossIsAcceptedOnlyWithFlushToZero),
        cmocka_unit_test(overflowIsAcceptedOnlyWithinRoundingBound),
        cmocka_unit_test(floatMaxIdentityIsNegativeInfinity),
        cmocka_unit_test(lostUpdatesFailResultUnlessKernelAllowsRaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
