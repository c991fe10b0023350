/* Runs the test that is named, or lists them all. ../test prepares the working directory. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, sealwright_last_error());
        exit(1);
    }
}

bool same(const uint8_t *a, size_t a_len, const uint8_t *b, size_t b_len) {
    return a_len == b_len && (a_len == 0 || memcmp(a, b, a_len) == 0);
}

bool last_error_has(const char *words) {
    return strstr(sealwright_last_error(), words) != NULL;
}

sealwright_keyring *new_keyring(void) {
    sealwright_keyring *keyring;
    OK(sealwright_keyring_generate(&keyring));
    return keyring;
}

bytes uninitialised(size_t len) {
    bytes made = {len ? malloc(len) : NULL, len};
    CHECK(made.data || !len);
    return made;
}

/* The field is a length, a colon and the digits. */
bytes read_hex(FILE *file) {
    size_t len;
    CHECK(fscanf(file, "%zu:", &len) == 1);
    bytes field = uninitialised(len);
    for (size_t i = 0; i < len; i++)
        CHECK(fscanf(file, "%2hhx", &field.data[i]) == 1);
    return field;
}

char *read_string(FILE *file) {
    bytes field = read_hex(file);
    char *string = realloc(field.data, field.len + 1);
    CHECK(string);
    string[field.len] = 0;
    return string;
}

sealwright_status start_vector(FILE *file) {
    char *name = read_string(file);
    int status;
    fprintf(stderr, "%s\n", name);
    free(name);
    CHECK(fscanf(file, "%d", &status) == 1);
    return (sealwright_status)status;
}

bytes contents(const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    CHECK(file && stat(path, &status) == 0);
    bytes all = uninitialised((size_t)status.st_size + 1);
    all.data[--all.len] = 0;
    CHECK(fread(all.data, 1, all.len, file) == all.len && fclose(file) == 0);
    return all;
}

void write_file(const char *path, bytes data) {
    FILE *file = fopen(path, "wb");
    CHECK(file && (!data.len || fwrite(data.data, 1, data.len, file) == data.len) && fclose(file) == 0);
}

/* Valgrind does not soon reuse freed memory, so there a buffer that was not wiped is always found. */
bool is_left_at(const void *place, const uint8_t *secret, size_t len) {
    uint8_t found[64];
    int self = open("/proc/self/mem", O_RDONLY);
    CHECK(self >= 0 && len <= sizeof found);
    ssize_t count = pread(self, found, len, (off_t)(uintptr_t)place);
    close(self);
    return count > 0 && same(found, (size_t)count, secret, len);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static ptrdiff_t take_fault(memory *stream) {
    ptrdiff_t fault = stream->fault;
    stream->fault = 0;
    return fault;
}

ptrdiff_t memory_write(void *user, const uint8_t *data, size_t len) {
    memory *stream = user;
    if (stream->fault)
        return take_fault(stream);
    len = smaller(len, 1000);
    stream->held.data = realloc(stream->held.data, stream->held.len + len);
    CHECK(stream->held.data);
    memcpy(stream->held.data + stream->held.len, data, len);
    stream->held.len += len;
    return (ptrdiff_t)len;
}

ptrdiff_t memory_read_at(void *user, uint8_t *buffer, size_t len, uint64_t offset) {
    memory *stream = user;
    if (stream->fault)
        return take_fault(stream);
    CHECK(offset <= stream->held.len);
    len = smaller(smaller(len, 1000), stream->held.len - offset);
    memcpy(buffer, stream->held.data + offset, len);
    return (ptrdiff_t)len;
}

ptrdiff_t memory_read(void *user, uint8_t *buffer, size_t len) {
    memory *stream = user;
    if (stream->fault)
        return take_fault(stream);
    ptrdiff_t count = memory_read_at(stream, buffer, len, stream->position);
    stream->position += (size_t)count;
    return count;
}

static void (*chosen)(void);

static void *run_chosen(void *unused) {
    chosen();
    return unused;
}

/* Every test runs on the least stack that the header states. */
static int run(void (*test)(void)) {
    pthread_attr_t attributes;
    pthread_t thread;
    chosen = test;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, STACK_KIB << 10) == 0);
    CHECK(pthread_create(&thread, &attributes, run_chosen, NULL) == 0);
    return pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
#define LIST(name) puts(#name);
#define RUN(name) if (strcmp(argv[1], #name) == 0) return run(name);
    if (argc == 1) {
        TESTS(LIST)
        return 0;
    }
    TESTS(RUN)
    fprintf(stderr, "there is no test %s\n", argv[1]);
    return 2;
}
