// Arrays and sparse formats: raw binary, .npy, safetensors, JSON, Matrix Market and DIMACS.
#include "tests/unit/index_fixtures.h"

TEST(integerTypesReadInBothByteOrders) {
    for (size_t itemBytes = 1; itemBytes <= 8; itemBytes *= 2)
        for (int variant = 0; variant < 4; variant++) {
            const bool isBigEndian = variant & 1, isSigned = variant & 2;
            const ShortString code =
                String_format("%c%c%zu", isBigEndian ? '>' : '<', isSigned ? 'i' : 'u', itemBytes);
            Bytes elements = {.length = 2 * itemBytes};
            elements.data[isBigEndian ? itemBytes - 1 : 0] = 5;
            elements.data[isBigEndian ? 2 * itemBytes - 1 : itemBytes] = 100;
            assertIndices(elements, DTYPE(code.text), "5 100");
            for (unsigned version = 1; version <= 3; version++)
                assertIndices(createNpyVersion(version, code.text, "False", "(2,)", elements),
                              DEFAULTS, "5 100");
            memset(elements.data + itemBytes, 0xff, itemBytes);
            if (isSigned)
                assertError(elements, DTYPE(code.text), "element 1 (from 0): -1 is negative");
            else if (itemBytes > 2)
                assertError(elements, OPTIONS(.dtype = code.text, .ignore = "-1"),
                            "over the limit");
            else
                assertIndices(elements, DTYPE(code.text), itemBytes == 2 ? "5 65535" : "5 255");
        }
}

TEST(floatTypesAcceptOnlyIntegerValues) {
    assertIndices(BYTES("\0\0\0\x42\xff\x7b"), DTYPE("f16"), "0 3 65504");
    assertIndices(BYTES("\x40\x40\x80\x43"), DTYPE("bf16"), "3 256");
    assertIndices(createNpy("<f4", "(1,)", BYTES("\0\0\x40\x40")), DEFAULTS, "3");
    assertIndices(createNpy(">f8", "(1,)", BYTES("\x40\x08\0\0\0\0\0\0")), DEFAULTS, "3");
    assertError(BYTES("\0\x42\0\x3e"), DTYPE("f16"), "element 1 (from 0): 1.5 is fractional");
    assertError(BYTES("\1\0"), DTYPE("f16"), "fractional");
    assertError(BYTES("\0\xbc"), DTYPE("f16"), "-1 is negative");
    assertError(BYTES("\0\0\0\x7f"), DTYPE("f32"), "over the limit");
    assertError(BYTES("\0\x7e\0\x42"), DTYPE("f16"), "pass --ignore nan");
    assertIndices(BYTES("\0\x7e\0\x42\0\xbc"), OPTIONS(.dtype = "f16", .ignore = "nan,-1"), "3");
}

TEST(rawDataRequiresMatchingFlags) {
    assertTextIndices("\1\2\3\4", DTYPE("UINT16"), "513 1027");
    assertTextIndices("1\n", DTYPE("u8"), "49 10");
    assertTextError("\1\2", DEFAULTS, "pass --dtype");
    assertTextError("\1\2", DTYPE("i8"), "8 bits or 8 bytes");
    assertTextError("\1\2", DTYPE("u12"), "not a supported type");
    assertTextError("\1\2\3", DTYPE("u16"), "truncated at byte 3");
    assertTextError("src\n1\n", DTYPE("u16"), "this is text");
    assertTextError("\1\2", OPTIONS(.dtype = "u8", .column = "1"), "omit --column");
    assertTextError("\1\2", OPTIONS(.dtype = "u8", .skip = "3"), "has only 2 bytes");

    Bytes shard = BYTES("\x88\xd8\x34\x01\1\0\0\0\2");
    shard.length = 1024;
    shard = Bytes_concatenate(shard, BYTES("\7\0\5\0"));
    assertError(shard, DTYPE("u16"), "pass --skip 1024");
    const ReadResult result = readBytes(shard, OPTIONS(.dtype = "uint16", .skip = "1024"));
    assert_string_equal(result.values.text, "7 5");
    assert_string_equal(result.indices.selection, "dtype=u16 skip=1024");
}

static Bytes createByteArray(const char *fortranOrder, const char *shape) {
    return createNpyVersion(1, "|u1", fortranOrder, shape, BYTES("\1\2\3\4\5\6"));
}

TEST(npySlicesInBothMemoryOrders) {
    assertIndices(createByteArray("False", "(2, 3)"), ROW("2"), "4 5 6");
    assertIndices(createByteArray("False", "(2, 3)"), COLUMN("2"), "2 5");
    assertIndices(createByteArray("True", "(2, 3)"), ROW("2"), "2 4 6");
    assertIndices(createByteArray("True", "(2L, 3L)"), COLUMN("2"), "3 4");
    assertIndices(createByteArray("False", "(1, 6, 1)"), DEFAULTS, "1 2 3 4 5 6");
    assertIndices(createByteArray("True", "(1, 1, 6)"), ROW("1"), "1 2 3 4 5 6");
    assertIndices(createByteArray("False", "(6,)"), COLUMN("1"), "1 2 3 4 5 6");
    assertError(createByteArray("False", "(6,)"), ROW("2"), "shape (6); pass 1..1");
    assertError(createByteArray("False", "(2, 3)"), DEFAULTS, "--row 1..2, --column 1..3 or");
    assertError(createByteArray("False", "(2, 3)"), ROW("3"), "pass 1..2");
    assertError(createByteArray("False", "(1, 2, 3)"), DEFAULTS, "pass --column all");
}

TEST(npyFlattensInRowMajorOrder) {
    assertIndices(createByteArray("False", "(2, 3)"), COLUMN("all"), "1 2 3 4 5 6");
    assertIndices(createByteArray("True", "(2, 1, 3)"), COLUMN("all"), "1 3 5 2 4 6");
    const Bytes elements = BYTES("\0\1\2\3\4\5\6\7\10\11\12\13");
    assertIndices(createNpyVersion(1, "|u1", "True", "(2, 3, 2)", elements), COLUMN("all"),
                  "0 6 2 8 4 10 1 7 3 9 5 11");
    assertIndices(createNpy("|i1", "(2, 2, 2)", BYTES("\1\2\2\x9c\2\3\1\x9c")),
                  OPTIONS(.column = "all", .ignore = "-100"), "1 2 2 2 3 1");
    assertIndices(createNpy("<u8", "(3,)",
                            BYTES("abcdefg\xff"
                                  "abcdefg\xfe"
                                  "abcdefg\xff")),
                  OPTIONS(.shouldRemap = true), "0 1 0");
}

TEST(invalidNpyIsRejected) {
    assertError(createByteArray("False", "(7,)"), DEFAULTS, "truncated at byte 134 of 135");
    assertError(createByteArray("False", "(5,)"), DEFAULTS, "trailing data");
    assertError(createByteArray("False", "(0,)"), DEFAULTS, "empty");
    assertError(createByteArray("False", "(536870913,)"), DEFAULTS, "limit of 536870912");
    assertError(createByteArray("False", "(4294967296, 4294967296)"), DEFAULTS, "shape");
    assertError(createByteArray("False", "(6,"), DEFAULTS, "shape");
    assertError(createByteArray("Maybe", "(6,)"), DEFAULTS, "fortran_order");
    assertError(createByteArray("False", "(6,)"), DTYPE("u8"), "omit --dtype");
    assertError(createNpy("|O", "(1,)", BYTES("abcd")), DEFAULTS, "never loaded");
    assertError(createNpy("|b1", "(1,)", BYTES("\1")), DEFAULTS, "not an integer or float type");
    assertError(createNpy("[('shape', '<i4')]", "(1,)", BYTES("abcd")), DEFAULTS, "structured");
    assertError(createNpyVersion(4, "|u1", "False", "(1,)", BYTES("a")), DEFAULTS, "version 4.0");
    assertTextError("\x93NUMPY\1", DEFAULTS, "truncated at byte 7");
}

static Bytes createSafetensors(const char *header, Bytes data) {
    const Bytes length = Bytes_appendLittleEndian((Bytes){0}, strlen(header), 8);
    return Bytes_concatenate(Bytes_append(length, header, strlen(header)), data);
}

#define TENSOR(name, dtype, shape, offsets)                                                        \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"

TEST(safetensorsSelectsTensorByName) {
    const Bytes singleTensorFile = createSafetensors(
        "{\"__metadata__\":{\"format\":\"pt\"}," TENSOR("ids", "I8", "[2]", "[0,2]") "}  ",
        BYTES("\7\5"));
    assertIndices(singleTensorFile, DEFAULTS, "7 5");
    assertError(singleTensorFile, DTYPE("u16"), "this is a safetensors file");
    const char *header =
        "{" TENSOR("a", "U8", "[2,2]", "[0,4]") "," TENSOR("b", "BF16", "[1]", "[4,6]") "}";
    const Bytes pair = createSafetensors(header, BYTES("\1\2\3\4\x40\x40"));
    assertIndices(pair, OPTIONS(.array = "a", .column = "2"), "2 4");
    assertIndices(pair, ARRAY("b"), "3");
    assertError(pair, DEFAULTS, "pass --array with one of: a, b");
    assertError(pair, ARRAY("c"), "no such tensor");
    assertError(createSafetensors(header, BYTES("\1\2\3\4\x40")), OPTIONS(.array = "a", .row = "1"),
                "truncated");
    assertError(createSafetensors("{" TENSOR("a", "U8", "[3]", "[0,2]") "}", BYTES("\1\2")),
                DEFAULTS, "data_offsets");
    assertError(createSafetensors("{" TENSOR("a", "U8", "[1]", "[1,2]") "}", BYTES("\1\2")),
                DEFAULTS, "overlap or leave a gap");
    header = "{" TENSOR("a", "U8", "[2]", "[0,2]") "," TENSOR("b", "U8", "[1]", "[1,2]") "}";
    assertError(createSafetensors(header, BYTES("\1\2")), ARRAY("a"), "overlap or leave a gap");
}

TEST(jsonArraysAndObjectsAreSelected) {
    assertTextIndices("\xef\xbb\xbf [1, 2.0,\n3e0]\n", DEFAULTS, "1 2 3");
    assertTextIndices("[[1, 2], [3, 4]]", COLUMN("2"), "2 4");
    assertTextIndices("[[1, 2], [3, 4]]", ROW("2"), "3 4");
    assertTextIndices("[[[1], [2, 3]], [4]]", COLUMN("all"), "1 2 3 4");
    assertTextIndices("{\"ids\": [1, 2]}", DEFAULTS, "1 2");
    assertTextIndices("{\"src\": [1], \"dst\": [2]}", COLUMN("dst"), "2");
    assertTextIndices("{\"n\": 2, \"graph\": {\"a\": [1], \"b\": [2]}}", ARRAY("graph/b"), "2");
    assertTextIndices("[{\"a\": 1, \"b\": 2}, {\"b\": 4}]", COLUMN("b"), "2 4");
    assertTextIndices("{\"ids\": [1, 2], \"n\": 2}\n{\"ids\": [3]}\n", ARRAY("ids"), "1 2 3");
    assertTextIndices("[\"x\", null, \"y\", \"x\"]", OPTIONS(.ignore = "null", .shouldRemap = true),
                      "0 1 0");
}

TEST(invalidJsonIsRejected) {
    assertTextError("[[1, 2], [3, 4]]", DEFAULTS, "pass --row 1..2, --column 1..2 or --column all");
    assertTextError("[[1, 2], [3]]", COLUMN("1"), "row 2 has length 1");
    assertTextError("[1, [2]]", DEFAULTS, "element 1 (from 0) is an array");
    assertTextError("{\"a\": [1], \"b\": [2]}", DEFAULTS, "one of: a, b");
    assertTextError("{\"a\": [1], \"a\": [2]}", ARRAY("a"), "duplicate");
    assertTextError("[{\"a\": 1}, {\"b\": 4}]", COLUMN("a"), "row 2 has no key \"a\"");
    assertTextError("[1, null]", DEFAULTS, "element 1 (from 0): \"null\" is a missing value");
    assertTextError("[1, true]", DEFAULTS, "found a boolean");
    assertTextError("[1]\n[2,\n3", COLUMN("all"), "line 3: invalid JSON");

    FILE *stream = tmpfile();
    fputc('[', stream);
    for (size_t i = 0; i < 1 << 22; i++)
        fputs("{},", stream);
    assert_contains(readStream(stream, DEFAULTS).error.message, "limit of 64 MiB or 8388608");
}

#define COORDINATE "%%MatrixMarket matrix coordinate "
#define GENERAL COORDINATE "real general\n% a comment\n\n"
#define DENSE "%%MatrixMarket matrix array "

TEST(matrixMarketIndicesAreZeroBased) {
    assertTextIndices(GENERAL "3 4 2\n3 1 0.5\n2 4 -1e3\n", COLUMN("1"), "2 1");
    assertTextIndices(GENERAL "3 4 2\r\n3 1 0.5\r\n2 4 -1e3", COLUMN("Column"), "0 3");
    assertTextIndices("\n% a note\n " GENERAL "3 4 1\n3 1 0.5\n", COLUMN("all"), "2 0");
    assertTextIndices("%%MATRIXMARKET MATRIX COORDINATE PATTERN GENERAL\r3 4 1\r3 1\r", COLUMN("1"),
                      "2");
    assertTextIndices("#MatrixMarket rows\n3\n4\n", DEFAULTS, "3 4");
}

TEST(matrixMarketMirrorsAfterStoredEntries) {
    assertTextIndices(COORDINATE "pattern symmetric\n3 3 3\n2 1\n2 2\n3 2\n", COLUMN("1"),
                      "1 1 2 0 1");
    assertTextIndices(COORDINATE "integer skew-symmetric\n3 3 1\n3 1 5\n", COLUMN("2"), "0 2");
    assertTextIndices(COORDINATE "complex hermitian\n3 3 2\n1 1 1 0\n3 2 1 -1\n", COLUMN("all"),
                      "0 0 2 1 1 2");
}

TEST(matrixMarketArrayIsColumnMajor) {
    assertTextIndices(DENSE "integer general\n2 3\n1\n2\n3\n4\n5\n6\n", COLUMN("all"),
                      "1 3 5 2 4 6");
    assertTextIndices(DENSE "real symmetric\n2 2\n1.0\n2.0\n3.0\n", COLUMN("all"), "1 2 2 3");
    assertTextIndices(DENSE "integer skew-symmetric\n2 2\n5\n",
                      OPTIONS(.column = "all", .ignore = "-5"), "0 5 0");
    assertTextError(DENSE "complex general\n1 1\n5 0\n", DEFAULTS, "integer or real");
}

TEST(invalidMatrixMarketIsRejected) {
    assertTextError(GENERAL "3 4 1\n3 1 0.5\n", DEFAULTS, "pass --column 1");
    assertTextError(GENERAL "3 4 1\n0 1 0.5\n", COLUMN("1"), "line 5: 0 is outside");
    assertTextError(GENERAL "3 4 2\n1 1 1\n1 5 0.5\n", COLUMN("1"), "line 6: 5 is outside");
    assertTextError(GENERAL "3 4 2\n1 1 0.5\n", COLUMN("1"), "truncated at line 5, after 1 of 2");
    assertTextError(GENERAL "3 4 2\n1 1 0.5\n2 2", COLUMN("1"), "line 6: the entry \"2 2\"");
    assertTextError(GENERAL "3 4 1\n1 1 0.5\n2 2 1\n", COLUMN("1"), "line 6: more entries");
    assertTextError(GENERAL "3 4 600000000\n", COLUMN("1"), "limit of 536870912");
    assertTextError(COORDINATE "real symmetric\n3 4 0\n", COLUMN("1"), "must be square");
    assertTextError(COORDINATE "real symetric\n3 3 0\n", COLUMN("1"), "invalid banner");
}

TEST(dimacsReadsOnlyArcLines) {
    const char *graph = "c a \"road graph\np sp 4 3\nn 1 s\na 2 1 10\na 1 2 10\nc\na 4 3 10\n";
    assertTextIndices(graph, COLUMN("3"), "1 2 3");
    assertTextIndices(graph, COLUMN("all"), "2 1 1 2 4 3");
    assertTextIndices("p edge 3 4\ne 1 2\ne 3 2\n", COLUMN("2"), "1 3");
    assertTextError(graph, COLUMN("1"), "pass --column 2");
    assertTextError("p sp 4 3\na 2 1 10\n", COLUMN("2"), "1 arcs, but its problem line declares 3");
    assertTextError("p cnf 3 1\n1 -3 0\n", COLUMN("2"), "line 2: \"1 -3 0\" is not");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integerTypesReadInBothByteOrders),
        cmocka_unit_test(floatTypesAcceptOnlyIntegerValues),
        cmocka_unit_test(rawDataRequiresMatchingFlags),
        cmocka_unit_test(npySlicesInBothMemoryOrders),
        cmocka_unit_test(npyFlattensInRowMajorOrder),
        cmocka_unit_test(invalidNpyIsRejected),
        cmocka_unit_test(safetensorsSelectsTensorByName),
        cmocka_unit_test(jsonArraysAndObjectsAreSelected),
        cmocka_unit_test(invalidJsonIsRejected),
        cmocka_unit_test(matrixMarketIndicesAreZeroBased),
        cmocka_unit_test(matrixMarketMirrorsAfterStoredEntries),
        cmocka_unit_test(matrixMarketArrayIsColumnMajor),
        cmocka_unit_test(invalidMatrixMarketIsRejected),
        cmocka_unit_test(dimacsReadsOnlyArcLines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
