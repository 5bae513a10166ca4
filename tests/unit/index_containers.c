// Compressed files, archives, and formats that are recognized but not read.
#include <archive.h>
#include <archive_entry.h>
#define ZLIB_CONST
#include <zlib.h>

#include "tests/unit/index_fixtures.h"

typedef int WriterSetting(struct archive *writer);

static WriterSetting *const FILTERS[] = {
    archive_write_add_filter_gzip, archive_write_add_filter_bzip2, archive_write_add_filter_xz,
    archive_write_add_filter_zstd};

typedef struct {
    const char *name;
    Bytes content;
} Member;

static void writeMemberHeader(struct archive *writer, const char *name, size_t byteCount) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, name[strlen(name) - 1] == '/' ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)byteCount);
    assert_int_equal(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_entry_free(entry);
}

static struct archive *createWriter(WriterSetting *setFormat, WriterSetting *addFilter) {
    struct archive *writer = archive_write_new();
    assert_int_equal(setFormat(writer), ARCHIVE_OK);
    assert_int_equal(addFilter(writer), ARCHIVE_OK);
    archive_write_set_bytes_in_last_block(writer, 1);
    return writer;
}

static Bytes createArchive(WriterSetting *setFormat, WriterSetting *addFilter,
                           const Member *members, size_t memberCount) {
    Bytes file = {0};
    struct archive *writer = createWriter(setFormat, addFilter);
    archive_write_open_memory(writer, file.data, sizeof file.data, &file.length);
    for (size_t i = 0; i < memberCount; i++) {
        writeMemberHeader(writer, members[i].name, members[i].content.length);
        archive_write_data(writer, members[i].content.data, members[i].content.length);
    }
    assert_int_equal(archive_write_free(writer), ARCHIVE_OK);
    return file;
}

static Bytes compressBytes(WriterSetting *addFilter, Bytes content) {
    return createArchive(archive_write_set_format_raw, addFilter, &(Member){"data", content}, 1);
}

static Bytes deflateBytes(Bytes content) {
    Bytes output = {0};
    z_stream stream = {.next_in = (const Bytef *)content.data,
                       .avail_in = (uInt)content.length,
                       .next_out = (Bytef *)output.data,
                       .avail_out = sizeof output.data};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    output.length = stream.total_out;
    deflateEnd(&stream);
    return output;
}

// Appends pairs of a value and its size in bytes.
#define APPEND_FIELDS(bytes, ...)                                                                  \
    appendFields(bytes, (const uint64_t[]){__VA_ARGS__},                                           \
                 sizeof(const uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))

static void appendFields(Bytes *bytes, const uint64_t *pairs, size_t length) {
    for (size_t i = 0; i < length; i += 2)
        *bytes = Bytes_appendLittleEndian(*bytes, pairs[i], pairs[i + 1]);
}

// Builds an .npz file like numpy.savez: the local headers have zip64 sizes, and the central
// directory does not.
static Bytes createNpz(const Member *members, size_t memberCount, bool isDeflated) {
    Bytes file = {0}, directory = {0};
    for (const Member *member = members; member < members + memberCount; member++) {
        const Bytes *content = &member->content;
        const Bytes storedBytes = isDeflated ? deflateBytes(*content) : *content;
        const uint64_t crc = crc32(0, (const Bytef *)content->data, (uInt)content->length);
        const uint64_t method = isDeflated ? Z_DEFLATED : 0, nameLength = strlen(member->name);
        APPEND_FIELDS(&directory, 0x02014b50, 4, 0x32d, 2, 45, 4, method, 4, 0x21, 2, crc, 4,
                      storedBytes.length, 4, content->length, 4, nameLength, 8, 0, 2, 0600U << 16,
                      4, file.length, 4);
        directory = Bytes_append(directory, member->name, nameLength);
        APPEND_FIELDS(&file, 0x04034b50, 4, 45, 4, method, 4, 0x21, 2, crc, 4, UINT64_MAX, 8,
                      nameLength, 2, 20, 2);
        file = Bytes_append(file, member->name, nameLength);
        APPEND_FIELDS(&file, 1, 2, 16, 2, content->length, 8, storedBytes.length, 8);
        file = Bytes_concatenate(file, storedBytes);
    }
    const size_t directoryBytes = directory.length;
    APPEND_FIELDS(&directory, 0x06054b50, 8, memberCount, 2, memberCount, 2, directoryBytes, 4,
                  file.length, 4, 0, 2);
    return Bytes_concatenate(file, directory);
}

TEST(compressedContentIsDetected) {
    for (size_t i = 0; i < ARRAY_SIZE(FILTERS); i++) {
        assertIndices(compressBytes(FILTERS[i], BYTES("a,b\n1,2\n3,4\n")), COLUMN("b"), "2 4");
        assertIndices(compressBytes(FILTERS[i], BYTES("xx\1\0\2\0")),
                      OPTIONS(.dtype = "u16", .skip = "2"), "1 2");
        const Bytes npy = compressBytes(FILTERS[i], createNpy("|u1", "(2,)", BYTES("\1\2")));
        assertIndices(npy, DEFAULTS, "1 2");
        assertError(npy, DTYPE("u8"), "omit --dtype");
    }
}

TEST(concatenatedStreamsAreAllRead) {
    for (size_t i = 0; i < ARRAY_SIZE(FILTERS); i++) {
        const Bytes first = compressBytes(FILTERS[i], BYTES("1\n2\n"));
        Bytes file = Bytes_concatenate(first, compressBytes(FILTERS[i], BYTES("3\n")));
        assertIndices(file, DEFAULTS, "1 2 3");
        for (Bytes prefix = file; --prefix.length > first.length;)
            assertError(prefix, DEFAULTS, "truncated or corrupt");
        file.data[first.length] ^= 4;
        assertError(file, DEFAULTS, "truncated or corrupt");
    }
}

TEST(corruptByteNeverChangesIndices) {
    const Bytes content = BYTES("10\n200\n3000\n45\n678\n");
    const Bytes files[] = {compressBytes(archive_write_add_filter_gzip, content),
                           createNpz(&(Member){"a.txt", content}, 1, false),
                           createNpz(&(Member){"a.txt", content}, 1, true)};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        for (size_t offset = 1; offset < files[i].length; offset++) {
            Bytes truncatedFile = files[i], corruptedFile = files[i];
            truncatedFile.length = offset;
            assert_false(readBytes(truncatedFile, DEFAULTS).isSuccess);
            corruptedFile.data[offset] ^= 1;
            const ReadResult result = readBytes(corruptedFile, DEFAULTS);
            assert_string_equal(result.values.text, result.isSuccess ? "10 200 3000 45 678" : "");
        }
}

TEST(npzSelectsArrayByName) {
    const Member members[] = {{"edges.npy", createNpy("|u1", "(2, 2)", BYTES("\1\2\3\4"))},
                              {"ids.npy", createNpy("|u1", "(1,)", BYTES("\7"))}};
    for (int isDeflated = 0; isDeflated < 2; isDeflated++) {
        const Bytes file = createNpz(members, ARRAY_SIZE(members), isDeflated);
        assertIndices(file, ARRAY("ids"), "7");
        assertIndices(createNpz(members + 1, 1, isDeflated), DEFAULTS, "7");
        const ReadResult result = readBytes(file, OPTIONS(.array = "edges.npy", .row = "2"));
        assert_string_equal(result.values.text, "3 4");
        assert_string_equal(result.indices.selection, "array=edges row=2");
        assertError(file, DEFAULTS, "pass --array with one of: edges, ids");
        assertError(file, ARRAY("id"), "no such member");
        assertError(file, OPTIONS(.array = "ids", .dtype = "u8"), "omit --dtype");
    }
    const Member duplicates[] = {members[1], members[1]};
    assertError(createNpz(duplicates, 2, false), ARRAY("ids"), "2 members have that name");
}

TEST(archiveSelectsOnlyOrNamedMember) {
    const Member members[] = {{"./set/", {.length = 0}},
                              {"./set/._a.txt", BYTES("\0\5")},
                              {"./set/a.txt", BYTES("1\n2\n")},
                              {"./set/b.json", BYTES("{\"x\": [3], \"y\": [4]}")}};
    WriterSetting *const formats[] = {archive_write_set_format_pax_restricted,
                                      archive_write_set_format_gnutar,
                                      archive_write_set_format_zip};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        assertIndices(createArchive(formats[i], FILTERS[0], members, 3), DEFAULTS, "1 2");
        const Bytes file = createArchive(formats[i], archive_write_add_filter_none, members, 4);
        assertError(file, DEFAULTS, "one of: set/a.txt, set/b.json");
        assertIndices(file, ARRAY("set/a.txt"), "1 2");
        assertIndices(file, ARRAY("set/b.json/y"), "4");
    }
    Bytes tar = createArchive(formats[0], archive_write_add_filter_none, members + 2, 1);
    tar.length = 512 + 2;
    assertError(tar, DEFAULTS, "truncated or corrupt tar");
}

static int setEncryptedZipFormat(struct archive *writer) {
    archive_write_set_format_zip(writer);
    archive_write_set_passphrase(writer, "passphrase");
    return archive_write_set_options(writer, "zip:encryption=zipcrypt");
}

TEST(encryptedMemberIsNotReportedAsCorrupt) {
    const Member member = {"a.txt", BYTES("1\n2\n")};
    assertError(createArchive(setEncryptedZipFormat, archive_write_add_filter_none, &member, 1),
                DEFAULTS, "member \"a.txt\": it is encrypted");
}

// A 3x3 matrix with 3 entries. The arrays are `indices` and `indptr`, or `row` and `col`.
static Bytes createSparseNpz(const char *format, Bytes firstArray, Bytes secondArray) {
    const bool isCoo = strcmp(format, "coo") == 0;
    const Member members[] = {
        {isCoo ? "row.npy" : "indices.npy", createNpy("|u1", "(3,)", firstArray)},
        {isCoo ? "col.npy" : "indptr.npy", createNpy("|u1", isCoo ? "(3,)" : "(4,)", secondArray)},
        {"format.npy", createNpy("|S3", "()", Bytes_fromString(format))},
        {"shape.npy", createNpy("|u1", "(2,)", BYTES("\3\3"))},
        {"data.npy", createNpy("|u1", "(3,)", BYTES("\1\1\1"))},
    };
    return createNpz(members, ARRAY_SIZE(members), true);
}

TEST(scipySparseExpandsToCoordinates) {
    const Bytes indices = BYTES("\1\2\0"), indptr = BYTES("\0\2\2\3");
    assertIndices(createSparseNpz("csr", indices, indptr), COLUMN("row"), "0 0 2");
    assertIndices(createSparseNpz("csr", indices, indptr), ARRAY("indices"), "1 2 0");
    assertIndices(createSparseNpz("csc", indices, indptr), COLUMN("all"), "1 0 2 0 0 2");
    assertIndices(createSparseNpz("coo", indices, BYTES("\2\2\1")), COLUMN("2"), "2 2 1");
    assertError(createSparseNpz("csr", indices, indptr), DEFAULTS, "pass --column 1 for its row");
    assertError(createSparseNpz("csr", indices, BYTES("\0\2\1\3")), COLUMN("1"), "indptr");
    assertError(createSparseNpz("bsr", indices, indptr), COLUMN("1"), "tocsr()");
}

// A zstd file of `header` and 96 MiB of zero bytes.
static FILE *createCompressedZeros(Bytes header) {
    static const char zeros[1 << 20];
    FILE *stream = tmpfile();
    struct archive *writer =
        createWriter(archive_write_set_format_raw, archive_write_add_filter_zstd);
    archive_write_open_FILE(writer, stream);
    writeMemberHeader(writer, "data", header.length + 96 * sizeof zeros);
    archive_write_data(writer, header.data, header.length);
    for (size_t i = 0; i < 96; i++)
        archive_write_data(writer, zeros, sizeof zeros);
    archive_write_free(writer);
    return stream;
}

TEST(limitsApplyAfterDecompression) {
    assert_contains(readStream(createCompressedZeros((Bytes){0}), DTYPE("u64")).error.message,
                    "compression ratio limit of 200");
    const Bytes validHeader = createNpy("<u8", "(3, 4194304)", (Bytes){0});
    assert_int_equal(readStream(createCompressedZeros(validHeader), ROW("3")).indices.count,
                     1 << 22);
    Bytes file = createNpy("|u1", "(536870913,)", (Bytes){0});
    assertError(compressBytes(FILTERS[0], file), DEFAULTS, "limit of 536870912");
    for (size_t depth = 0; depth < 5; depth++)
        file = compressBytes(FILTERS[0], file);
    assertError(file, DEFAULTS, "more nested containers");
}

TEST(unsupportedFormatIsNamed) {
    const struct {
        Bytes file;
        const char *message;
    } cases[] = {
        {createNpz(&(Member){"archive/data.pkl", BYTES("\x80\2")}, 1, false), "weights_only=True"},
        {createNpz(&(Member){"xl/workbook.xml", BYTES("<")}, 1, false), "a spreadsheet"},
        {BYTES("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"), "a PyTorch file"},
        {BYTES("\x80\x04\x95\x09\0\0\0\0\0\0\0]"), "a Python pickle"},
        {BYTES("PAR1\x15\x04"), "read_parquet"},
        {BYTES("ARROW1\0\0"), "an Arrow or Feather file"},
        {BYTES("\x89PNG\r\n\x1a\n"), "an image"},
        {BYTES("\xff\xfe"
               "1\0\n\0"),
         "UTF-16 text"},
        {BYTES("version https://git-lfs.github.com/spec/v1\nsize 12345\n"), "Git LFS pointer"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assertError(cases[i].file, COLUMN("2"), cases[i].message);
        assertError(cases[i].file, DTYPE("u8"), cases[i].message);
    }
}

TEST(rawPrefixOverridesSignature) {
    const Bytes rawWithGzipSignature = BYTES("\x1f\x8b\x08\0\7\0"),
                jpegLookalike = BYTES("\xff\xd8\xff\0");
    assertError(rawWithGzipSignature, DTYPE("u16"), "pass --dtype raw:u16");
    assertIndices(rawWithGzipSignature, DTYPE("raw:u16"), "35615 8 7");
    assertError(jpegLookalike, DTYPE("u16"), "pass --dtype raw:u16");
    assertIndices(jpegLookalike, DTYPE("raw:u16"), "55551 255");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressedContentIsDetected),
        cmocka_unit_test(concatenatedStreamsAreAllRead),
        cmocka_unit_test(corruptByteNeverChangesIndices),
        cmocka_unit_test(npzSelectsArrayByName),
        cmocka_unit_test(archiveSelectsOnlyOrNamedMember),
        cmocka_unit_test(encryptedMemberIsNotReportedAsCorrupt),
        cmocka_unit_test(scipySparseExpandsToCoordinates),
        cmocka_unit_test(limitsApplyAfterDecompression),
        cmocka_unit_test(unsupportedFormatIsNamed),
        cmocka_unit_test(rawPrefixOverridesSignature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
