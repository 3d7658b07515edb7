#include "input/traces/text_file.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK = 64 << 10, LONGEST_CHARACTER = 4 };

struct TextFile {
    const char *path;
    gzFile stream;
    bool started, ended;

    bool is_utf16;
    GIConv from_utf16;

    /* Bytes from the file. The first `held` are the start of a character that a block cut. */
    char block[BLOCK + LONGEST_CHARACTER];
    size_t held;

    GString *text; /* Finished text, of which the first `taken` bytes were handed out. */
    size_t taken;
    char displaced; /* What stood where `text_file_read_lines` put its NUL. */

    bool after_return;  /* The last block ended in "\r", so a "\n" is the same line end. */
    uint32_t line;      /* The line in which `text` ends, */
    size_t line_length; /* and its length so far. */
    size_t line_limit;
    uint32_t first_line; /* The line that starts at `taken`. */
};

TextFile *text_file_open(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        fail(error, "%s is a folder; name a file", path);
        return NULL;
    }
    gzFile stream = gzopen(path, "rb");
    if (stream == NULL) {
        fail(error, "cannot open %s: %s; check the path", path, g_strerror(errno));
        return NULL;
    }
    (void)gzbuffer(stream, BLOCK / 2); /* zlib then reads a block straight into ours. */
    TextFile *file = g_new0(TextFile, 1);
    file->path = path;
    file->stream = stream;
    file->text = g_string_sized_new(BLOCK);
    file->line = file->first_line = 1;
    file->line_limit = MAX_LINE_LENGTH;
    return file;
}

void text_file_free(TextFile *file) {
    if (file == NULL) return;
    (void)gzclose(file->stream);
    if (file->is_utf16) (void)g_iconv_close(file->from_utf16);
    g_string_free(file->text, true);
    g_free(file);
}

static Place end_of_text(const TextFile *file) {
    return (Place){file->path, file->line, (uint32_t)file->line_length + 1};
}

static bool starts_with(const char *bytes, size_t length, const char *prefix) {
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* Looks at the first block, and says how many bytes of it are a byte-order mark. */
static bool read_signature(TextFile *file, size_t length, size_t *mark, GError **error) {
    static const struct {
        const char *signature, *kind;
    } packed[] = {{"PK\3\4", "a zip archive or a spreadsheet"},
                  {"\xD0\xCF\x11\xE0", "a spreadsheet"},
                  {"\xFD"
                   "7zXZ",
                   "compressed with xz"},
                  {"\x28\xB5\x2F\xFD", "compressed with zstd"},
                  {"BZh91AY", "compressed with bzip2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(packed); i++)
        if (starts_with(file->block, length, packed[i].signature))
            return fail_at(error, end_of_text(file),
                           "the file is %s; save or unpack it as text, which may be gzipped",
                           packed[i].kind);
    bool little_endian = starts_with(file->block, length, "\xFF\xFE");
    if (little_endian || starts_with(file->block, length, "\xFE\xFF")) {
        file->from_utf16 = g_iconv_open("UTF-8", little_endian ? "UTF-16LE" : "UTF-16BE");
        if ((intptr_t)file->from_utf16 == -1)
            return fail_with(error, ERROR_SYSTEM, "%s: this system cannot read UTF-16", file->path);
        file->is_utf16 = true;
        *mark = 2;
    } else if (starts_with(file->block, length, "\xEF\xBB\xBF")) {
        *mark = 3;
    }
    return true;
}

static bool is_plain_ascii(const char *bytes, size_t length) {
    uint64_t seen = 0;
    size_t i = 0;
    for (uint64_t word = 0; i + sizeof word <= length; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        seen |= word;
    }
    for (; i < length; i++) seen |= (unsigned char)bytes[i];
    return (seen & UINT64_C(0x8080808080808080)) == 0 && memchr(bytes, 0, length) == NULL;
}

/* These two append the characters that `bytes` starts with, and return how many bytes that was. */
static size_t append_utf8(GString *text, const char *bytes, size_t length) {
    const char *end = bytes + length;
    if (!is_plain_ascii(bytes, length)) (void)g_utf8_validate_len(bytes, length, &end);
    g_string_append_len(text, bytes, end - bytes);
    return (size_t)(end - bytes);
}

static size_t append_utf16(TextFile *file, char *bytes, size_t length) {
    size_t left = 0; /* Up to the first NUL, which is no text. */
    while (left + 1 < length && (bytes[left] != 0 || bytes[left + 1] != 0)) left += 2;
    size_t start = file->text->len;
    size_t room = 2 * left;
    g_string_set_size(file->text, start + room);
    char *in = bytes;
    char *out = file->text->str + start;
    (void)g_iconv(file->from_utf16, &in, &left, &out, &room);
    g_string_truncate(file->text, (size_t)(out - file->text->str));
    return (size_t)(in - bytes);
}

static void unify_line_ends(TextFile *file, size_t start) {
    GString *text = file->text;
    if (!file->after_return && memchr(text->str + start, '\r', text->len - start) == NULL) return;
    size_t kept = start;
    for (size_t i = start; i < text->len; i++) {
        char byte = text->str[i];
        if (byte == '\r')
            text->str[kept++] = '\n';
        else if (byte != '\n' || !file->after_return)
            text->str[kept++] = byte;
        file->after_return = byte == '\r';
    }
    g_string_truncate(text, kept);
}

static bool count_lines(TextFile *file, size_t start, GError **error) {
    const char *end = file->text->str + file->text->len;
    for (const char *at = file->text->str + start;;) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        file->line_length += (size_t)((line_end != NULL ? line_end : end) - at);
        if (file->line_length > file->line_limit)
            return fail_at(error, (Place){file->path, file->line, 1},
                           "the line is too long; the limit is %zu MB", file->line_limit >> 20);
        if (line_end == NULL) return true;
        file->line++;
        file->line_length = 0;
        at = line_end + 1;
    }
}

static bool fail_not_text(const TextFile *file, char byte, GError **error) {
    if (file->is_utf16)
        return fail_at(error, end_of_text(file), "this is not UTF-16 text; save the file as UTF-8");
    if (byte == 0)
        return fail_at(error, end_of_text(file),
                       "a NUL byte: the file is binary, or UTF-16 without a byte-order mark; "
                       "save it as UTF-8 text");
    return fail_at(error, end_of_text(file),
                   "the byte 0x%02X is not UTF-8; save the file with the encoding UTF-8, or "
                   "convert it with `iconv -f WINDOWS-1252 -t UTF-8`",
                   (unsigned char)byte);
}

/* To zlib, a truncated file looks like the end until it is asked. */
static bool check_end(TextFile *file, GError **error) {
    int code = Z_OK;
    (void)gzerror(file->stream, &code);
    if (code == Z_ERRNO)
        return fail_with(error, ERROR_SYSTEM, "cannot read %s: %s", file->path, g_strerror(errno));
    if (code != Z_OK)
        return fail_at(error, end_of_text(file),
                       "the gzip data is %s; copy or download the file again",
                       code == Z_BUF_ERROR ? "truncated here" : "damaged from about here");
    if (file->held > 0) return fail_not_text(file, file->block[0], error);
    file->ended = true;
    return true;
}

/* Adds a block to the text, or finds the end. */
static bool fill(TextFile *file, GError **error) {
    g_string_erase(file->text, 0, (gssize)file->taken);
    file->taken = 0;
    int got = gzread(file->stream, file->block + file->held, BLOCK);
    if (got <= 0) return check_end(file, error);

    size_t length = file->held + (size_t)got;
    size_t used = 0;
    if (!file->started && !read_signature(file, length, &used, error)) return false;
    file->started = true;

    size_t start = file->text->len;
    used += file->is_utf16 ? append_utf16(file, file->block + used, length - used)
                           : append_utf8(file->text, file->block + used, length - used);
    unify_line_ends(file, start);
    if (!count_lines(file, start, error)) return false;

    file->held = length - used;
    if (file->held >= LONGEST_CHARACTER) return fail_not_text(file, file->block[used], error);
    memmove(file->block, file->block + used, file->held);
    return true;
}

bool text_file_read(TextFile *file, char *buffer, size_t size, size_t *length, GError **error) {
    while (file->taken == file->text->len && !file->ended)
        if (!fill(file, error)) return false;
    *length = MIN(size, file->text->len - file->taken);
    memcpy(buffer, file->text->str + file->taken, *length);
    file->taken += *length;
    return true;
}

bool text_file_read_lines(TextFile *file, TextLines *lines, GError **error) {
    file->line_limit = MAX_ROW_LENGTH;
    if (file->taken > 0) file->text->str[file->taken] = file->displaced;
    while (file->line == file->first_line && !file->ended)
        if (!fill(file, error)) return false;
    if (file->ended && file->line_length > 0) {
        g_string_append_c(file->text, '\n');
        file->line++;
        file->line_length = 0;
    }
    static const char slack[TEXT_SLACK];
    size_t length = file->text->len;
    g_string_truncate(g_string_append_len(file->text, slack, TEXT_SLACK), length);
    size_t end = length - file->line_length;
    *lines = (TextLines){file->text->str + file->taken, end - file->taken, file->first_line};
    file->displaced = file->text->str[end];
    file->text->str[end] = '\0';
    file->taken = end;
    file->first_line = file->line;
    return true;
}

const char *text_file_peek(TextFile *file, GError **error) {
    while (file->text->len < BLOCK && !file->ended)
        if (!fill(file, error)) return NULL;
    return file->text->str;
}
