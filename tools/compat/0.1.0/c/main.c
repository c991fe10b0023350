/* A program written against the header of 0.1.0. It calls every function there. */
#include "check.h"

const char *subject = "";
uint8_t plaintext[CAPACITY];

void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "FAILED: %s:%d: %s: %s\nlast error: %s\n", file, line, subject, condition,
                sealwright_last_error());
        exit(1);
    }
}

bool is_plaintext(const uint8_t *data, size_t len, size_t expected_len) {
    return data && len == expected_len && memcmp(data, plaintext, len) == 0;
}

void load(const char *path, buffer *into) {
    FILE *file = fopen(path, "rb");
    CHECK(file != NULL);
    into->len = fread(into->data, 1, CAPACITY - 1, file);
    into->data[into->len] = 0;
    into->position = 0;
    CHECK(feof(file) && fclose(file) == 0);
}

sealwright_keyring *load_keyring(const char *path) {
    sealwright_keyring *keyring;
    OK(sealwright_keyring_load(path, &keyring));
    return keyring;
}

ptrdiff_t buffer_write(void *stream, const uint8_t *data, size_t len) {
    buffer *to = stream;
    CHECK(len <= CAPACITY - to->len);
    memcpy(to->data + to->len, data, len);
    to->len += len;
    return (ptrdiff_t)len;
}

ptrdiff_t buffer_read_at(void *stream, uint8_t *out, size_t len, uint64_t offset) {
    const buffer *from = stream;
    if (offset >= from->len) return 0;
    if (len > from->len - offset) len = from->len - offset;
    memcpy(out, from->data + offset, len);
    return (ptrdiff_t)len;
}

ptrdiff_t buffer_read(void *stream, uint8_t *out, size_t len) {
    buffer *from = stream;
    ptrdiff_t count = buffer_read_at(from, out, len, from->position);
    from->position += (size_t)count;
    return count;
}

static void messages(void) {
    sealwright_keyring *keyring;
    CHECK(strchr(sealwright_version(), '.') != NULL);
    CHECK(strlen(sealwright_status_message(SEALWRIGHT_ERROR_REJECTED)) > 0);
    FAILS(ARGUMENT, sealwright_keyring_load(NULL, &keyring));
    CHECK(keyring == NULL && strlen(sealwright_last_error()) > 0);
}

int main(void) {
    for (int len = 0, n = 1; len < CAPACITY - 8; n++) len += sprintf((char *)plaintext + len, "%d\n", n);

    void (*const parts[])(void) = {messages, keyrings,      stored_records,    stored_files,    new_files,
                                   flex,     bare_intermac, recorded_channels, blocking_channel};
    size_t count = sizeof parts / sizeof *parts;
    for (size_t i = 0; i < count; i++) {
        subject = "";
        parts[i]();
    }
    printf("%zu passed, 0 failed\n", count);
    return 0;
}
