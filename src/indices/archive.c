// Reads bzip2, xz, zstd, tar and zip through libarchive. Each handle enables exactly one filter or
// format, and only a built-in one, so libarchive never runs an external program.
#include "indices/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "indices/signature.h"
#include "util/memory.h"

enum { BLOCK_BYTES = 1 << 16, MAX_MEMBER_COUNT = 100000 };

typedef struct {
    struct archive *handle;
    const char *formatName;
} ArchiveDecoder;

static la_ssize_t supplyBlock(__attribute__((unused)) struct archive *handle, void *source,
                              const void **block) {
    InputBuffer *input = source;
    InputBuffer_fill(input, 1);
    const size_t unreadBytes = InputBuffer_getUnreadBytes(input);
    const size_t blockBytes = unreadBytes < BLOCK_BYTES ? unreadBytes : BLOCK_BYTES;
    *block = input->cursor;
    input->cursor += blockBytes;
    return (la_ssize_t)blockBytes;
}

static bool reportDecoderError(const ArchiveDecoder *decoder, Error *error) {
    const char *reason = archive_error_string(decoder->handle);
    ShortString sanitizedReason = String_format("%s", reason ? reason : "unexpected end of file");
    return FAIL(error, ERROR_USAGE, "truncated or corrupt %s data: %s", decoder->formatName,
                String_sanitize(sanitizedReason.text));
}

static size_t decodeChunk(void *source, char *output, size_t capacity, Error *error) {
    const ArchiveDecoder *decoder = source;
    const la_ssize_t byteCount = archive_read_data(
        decoder->handle, output, capacity < INPUT_CHUNK_BYTES ? capacity : INPUT_CHUNK_BYTES);
    if (byteCount < 0)
        reportDecoderError(decoder, error);
    return byteCount < 0 ? 0 : (size_t)byteCount;
}

static bool readEntryData(ReadContext *context, InputBuffer *input, ArchiveDecoder *decoder,
                          FormatReader *reader, Error *error) {
    InputBuffer content;
    InputBuffer_openDecoder(&content, input, decodeChunk, decoder);
    const bool ok = reader(context, &content, error);
    InputBuffer_close(&content);
    return ok;
}

// libarchive stops without an error at bytes that do not start another compressed stream.
static bool checkInputConsumed(const ArchiveDecoder *decoder, InputBuffer *input, Error *error) {
    const uint64_t consumedBytes = (uint64_t)archive_filter_bytes(decoder->handle, -1);
    return (!InputBuffer_fill(input, 1) && consumedBytes == input->bytesRead) ||
           FAIL(error, ERROR_USAGE, "truncated or corrupt %s data after byte %" PRIu64,
                decoder->formatName, consumedBytes);
}

static bool readCompressedStream(ReadContext *context, InputBuffer *input, const char *formatName,
                                 int (*enableFilter)(struct archive *), Error *error) {
    ArchiveDecoder decoder = {Memory_exitIfNull(archive_read_new()), formatName};
    struct archive_entry *entry;
    bool ok;
    // ARCHIVE_WARN means that the filter would run an external program.
    if (enableFilter(decoder.handle) != ARCHIVE_OK)
        ok = FAIL(error, ERROR_USAGE, "libarchive was built without %s; decompress the file first",
                  formatName);
    else if (archive_read_support_format_raw(decoder.handle) != ARCHIVE_OK ||
             archive_read_open(decoder.handle, input, NULL, supplyBlock, NULL) != ARCHIVE_OK ||
             archive_read_next_header(decoder.handle, &entry) != ARCHIVE_OK ||
             archive_filter_count(decoder.handle) < 2)
        ok = reportDecoderError(&decoder, error);
    else
        ok = readEntryData(context, input, &decoder, Format_detectAndRead, error) &&
             checkInputConsumed(&decoder, input, error);
    archive_read_free(decoder.handle);
    return ok;
}

bool Bzip2_read(ReadContext *context, InputBuffer *input, Error *error) {
    return readCompressedStream(context, input, "bzip2", archive_read_support_filter_bzip2, error);
}

bool Xz_read(ReadContext *context, InputBuffer *input, Error *error) {
    return readCompressedStream(context, input, "xz", archive_read_support_filter_xz, error);
}

bool Zstd_read(ReadContext *context, InputBuffer *input, Error *error) {
    return readCompressedStream(context, input, "zstd", archive_read_support_filter_zstd, error);
}

typedef struct {
    ArchiveDecoder decoder;
    struct archive_entry *entry;
    size_t entryCount;
    ShortString path, name; // of the current member; `name` omits a .npy extension
    Error error;            // set if the iteration ended early
} MemberIterator;

static MemberIterator openMembers(const Archive *archive) {
    FILE *stream = archive->seekableStream;
    struct archive *handle = Memory_exitIfNull(archive_read_new());
    MemberIterator members = {.decoder = {handle, stream ? "zip" : "tar"}};
    if (stream
            ? archive_read_support_format_zip_seekable(handle) != ARCHIVE_OK ||
                  lseek(fileno(stream), 0, SEEK_SET) != 0 ||
                  archive_read_open_fd(handle, fileno(stream), BLOCK_BYTES) != ARCHIVE_OK
            : archive_read_support_format_tar(handle) != ARCHIVE_OK ||
                  archive_read_open(handle, archive->input, NULL, supplyBlock, NULL) != ARCHIVE_OK)
        reportDecoderError(&members.decoder, &members.error);
    return members;
}

// macOS adds an AppleDouble file named ._NAME for each file that has extended attributes.
static bool isDataFile(struct archive_entry *entry, const char *path) {
    const char *slash = strrchr(path, '/');
    return archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry) &&
           strncmp(slash ? slash + 1 : path, "._", 2) != 0;
}

// Advances to the next regular file. Returns false at the end, or with `members->error` set.
static bool findNextMember(MemberIterator *members) {
    while (members->error.kind == ERROR_NONE) {
        const int status = archive_read_next_header(members->decoder.handle, &members->entry);
        if (status == ARCHIVE_EOF)
            return false;
        // ARCHIVE_WARN with EILSEQ only means that the locale cannot represent the name.
        if (status != ARCHIVE_OK &&
            (status != ARCHIVE_WARN || archive_errno(members->decoder.handle) != EILSEQ))
            return reportDecoderError(&members->decoder, &members->error);
        if (++members->entryCount > MAX_MEMBER_COUNT)
            return FAIL(&members->error, ERROR_USAGE, "more archive members than the limit of %d",
                        MAX_MEMBER_COUNT);
        const char *path = archive_entry_pathname(members->entry);
        path = path ? path : "?";
        members->name = members->path =
            String_format("%s", strncmp(path, "./", 2) == 0 ? path + 2 : path);
        char *extension = strrchr(members->name.text, '.');
        if (extension && strcmp(extension, ".npy") == 0)
            *extension = '\0';
        if (isDataFile(members->entry, path))
            return true;
    }
    return false;
}

static bool closeMembers(MemberIterator *members, Error *error) {
    archive_read_free(members->decoder.handle);
    if (members->error.kind != ERROR_NONE)
        *error = members->error;
    return members->error.kind == ERROR_NONE;
}

static bool checkMemberSelection(const char *selector, const NameList *names, size_t matchCount,
                                 Error *error) {
    if (names->nameCount == 0)
        return FAIL(error, ERROR_USAGE, "no indices: the archive has no files");
    if (matchCount == 1)
        return true;
    if (!selector)
        return FAIL(error, ERROR_USAGE, "the archive has %zu members; pass --array with one of: %s",
                    names->nameCount, names->text);
    if (matchCount > 1)
        return FAIL(error, ERROR_USAGE, "--array %s: %zu members have that name; extract one",
                    Field_quote(selector).text, matchCount);
    return FAIL(error, ERROR_USAGE,
                "--array %s: no such member; pass one of (or MEMBER/NAME for an array in it): %s",
                Field_quote(selector).text, names->text);
}

// A tar archive cannot be rewound, so the first match is read before the other names are known.
bool Archive_readMember(const Archive *archive, ReadContext *context, FormatReader *reader,
                        Error *error) {
    const char *selector = context->options.array;
    MemberIterator members = openMembers(archive);
    NameList names = {0};
    size_t matchCount = 0;
    bool ok = true;
    while (findNextMember(&members)) {
        NameList_append(&names, members.name.text);
        const bool isMatch =
            !selector ||
            Format_matchArrayName(selector, members.path.text, &context->options.array) ||
            Format_matchArrayName(selector, members.name.text, &context->options.array);
        if (!isMatch || ++matchCount > 1) {
            if (!archive->seekableStream) // skipping a tar member still decompresses it
                InputBuffer_declareSize(archive->input,
                                        (uint64_t)archive_entry_size(members.entry));
            continue;
        }
        if (selector)
            Summary_addArrayName(&context->summary, members.name.text);
        ok = archive_entry_is_encrypted(members.entry)
                 ? FAIL(error, ERROR_USAGE, "it is encrypted; extract it first")
                 : readEntryData(context, archive->input, &members.decoder, reader, error);
        if (!ok)
            Error_addPrefix(error, "member %s", Field_quote(members.path.text).text);
        if (!ok && selector)
            break;
    }
    // If the read failed, keep its `error`: an iteration error would only be a consequence.
    Error iterationError;
    if (!closeMembers(&members, ok ? error : &iterationError))
        return false;
    return checkMemberSelection(selector, &names, matchCount, error) && ok;
}

bool Tar_read(ReadContext *context, InputBuffer *input, Error *error) {
    return Archive_readMember(&(Archive){input, NULL}, context, Format_detectAndRead, error);
}

static bool readZipMembers(const Archive *archive, ReadContext *context, Error *error) {
    static const char *const sparseMembers[] = {"format.npy", "shape.npy", "data.npy"};
    const UnsupportedFormat *unsupportedFormat = NULL;
    size_t sparseMemberCount = 0;
    NameList names = {0};
    MemberIterator members = openMembers(archive);
    while (findNextMember(&members)) {
        const char *path = members.path.text, *slash = strrchr(path, '/');
        NameList_append(&names, members.name.text);
        if (slash && strcmp(slash, "/data.pkl") == 0)
            unsupportedFormat = &PYTORCH_FORMAT;
        if (strncmp(path, "xl/workbook.", 12) == 0 || strcmp(path, "content.xml") == 0)
            unsupportedFormat = &SPREADSHEET_FORMAT;
        sparseMemberCount += String_findIndex(path, sparseMembers, ARRAY_SIZE(sparseMembers)) <
                             ARRAY_SIZE(sparseMembers);
    }
    if (!closeMembers(&members, error))
        return false;
    if (unsupportedFormat)
        return UnsupportedFormat_report(unsupportedFormat,
                                        archive->input->parent ? NULL : context->path, error);
    if (!context->options.array && sparseMemberCount == ARRAY_SIZE(sparseMembers))
        return ScipySparse_read(archive, context, error);
    return (context->options.array || checkMemberSelection(NULL, &names, names.nameCount, error)) &&
           Archive_readMember(archive, context, Format_detectAndRead, error);
}

static FILE *copyToTemporaryFile(InputBuffer *input, Error *error) {
    FILE *stream = tmpfile();
    for (; stream && !ferror(stream) && InputBuffer_fill(input, 1); input->cursor = input->end)
        fwrite(input->cursor, 1, InputBuffer_getUnreadBytes(input), stream);
    if (stream && !ferror(stream) && fflush(stream) == 0)
        return stream;
    Error_set(error, ERROR_FAILED, "cannot copy the zip archive to a temporary file: %s",
              strerror(errno));
    if (stream)
        fclose(stream);
    return NULL;
}

// The directory of a zip archive is at its end, so a pipe is first copied to a temporary file.
bool Zip_read(ReadContext *context, InputBuffer *input, Error *error) {
    const bool isSeekable =
        input->totalBytes >= 0 && ftello(input->stream) == (off_t)input->bytesRead;
    FILE *stream = isSeekable ? input->stream : copyToTemporaryFile(input, error);
    if (!stream)
        return false;
    // Libarchive reads a seekable file directly, so the offset of `input` omits the compressed
    // bytes. The decompressed size limit is derived from the file size instead.
    if (isSeekable)
        InputBuffer_declareSize(input, MAX_COMPRESSION_RATIO * (uint64_t)input->totalBytes);
    const bool ok = readZipMembers(&(Archive){input, stream}, context, error);
    if (!isSeekable)
        fclose(stream);
    return ok;
}
