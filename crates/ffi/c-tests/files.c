#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

static sealwright_encryptor *encryptor;
static sealwright_decryptor *decryptor;

/* Makes both, and gives them the samples' keyring if `keyed`. */
static void start(bool keyed) {
    sealwright_keyring *keyring;
    OK(sealwright_encryptor_new(&encryptor));
    OK(sealwright_decryptor_new(&decryptor));
    if (keyed) {
        OK(sealwright_keyring_load("samples/sample.keys", &keyring));
        OK(sealwright_encryptor_add_keyring(encryptor, keyring));
        OK(sealwright_decryptor_add_keyring(decryptor, keyring));
        sealwright_keyring_free(keyring);
    }
}

static void stop(void) {
    sealwright_encryptor_free(encryptor), encryptor = NULL;
    sealwright_decryptor_free(decryptor), decryptor = NULL;
}

static struct stat status_of(const char *path) {
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return status;
}

static void check_plain(const char *path) {
    bytes found = contents(path), plain = contents(PLAIN);
    CHECK(same(found.data, found.len, plain.data, plain.len));
    free(found.data), free(plain.data);
}

static void check_opens(const char *path) {
    OK(sealwright_decrypt_file(decryptor, path, "opened", false));
    check_plain("opened");
    CHECK((status_of("opened").st_mode & 0777) == 0600 && unlink("opened") == 0);
}

void sample_files(void) {
    start(true);
    check_opens("samples/och-simpira.swr");
    check_opens("samples/civ-sparkle.swr");
    check_opens("samples/armored.txt");
    FAILS(REJECTED, sealwright_decrypt_file(decryptor, "samples/context.swr", "opened", false));
    CHECK(last_error_has("wrong context"));
    OK(sealwright_decryptor_set_context(decryptor, TEXT("samples/März")));
    check_opens("samples/context.swr");
    stop();
}

void whole_files(void) {
    start(true);
    OK(sealwright_encryptor_set_threads(encryptor, 2));
    OK(sealwright_decryptor_set_threads(decryptor, 2));
    OK(sealwright_encrypt_file(encryptor, PLAIN, "bare", false));
    check_opens("bare");

    OK(sealwright_encryptor_set_padding(encryptor, true));
    OK(sealwright_encrypt_file(encryptor, PLAIN, "padded", false));
    CHECK(status_of("padded").st_size > status_of("bare").st_size);
    check_opens("padded");

    OK(sealwright_encryptor_set_armor(encryptor, true));
    OK(sealwright_encryptor_set_context(encryptor, TEXT("monday")));
    OK(sealwright_encrypt_file(encryptor, PLAIN, "armored", false));
    bytes text = contents("armored");
    CHECK(same(text.data, 10, TEXT("-----BEGIN")));
    free(text.data);
    OK(sealwright_decryptor_set_context(decryptor, TEXT("monday")));
    check_opens("armored");
    stop();
}

void file_outputs(void) {
    start(true);
    OK(sealwright_encrypt_file(encryptor, PLAIN, "sealed", false));
    FAILS(EXISTS, sealwright_encrypt_file(encryptor, PLAIN, "sealed", false));
    OK(sealwright_encrypt_file(encryptor, PLAIN, "sealed", true));
    FAILS(ARGUMENT, sealwright_decrypt_file(decryptor, "sealed", "./sealed", true));
    FAILS(ARGUMENT, sealwright_encrypt_file(encryptor, PLAIN, "samples/sample.keys", true));
    FAILS(IO, sealwright_encrypt_file(encryptor, "absent", "sealed", true));

    OK(sealwright_decrypt_file(decryptor, "sealed", "kept", false));
    CHECK(truncate("sealed", status_of("sealed").st_size - 1) == 0);
    FAILS(REJECTED, sealwright_decrypt_file(decryptor, "sealed", "kept", true));
    check_plain("kept");
    stop();
}

void passphrases_and_recipients(void) {
    start(false);
    FAILS(ARGUMENT, sealwright_encrypt_file(encryptor, PLAIN, "sealed", false));
    FAILS(KEY, sealwright_encryptor_add_recipient(encryptor, "age1nonsense"));
    FAILS(KEY, sealwright_encryptor_set_passphrase(encryptor, ""));
    FAILS(ARGUMENT, sealwright_encryptor_set_passphrase(encryptor, "caf\xe9"));
    OK(sealwright_encryptor_add_recipient(
        encryptor, "age13g84kyk3f2tzw2jvxxffy4my6zkxfwj8s9vgyxtjjm8mnf0a4y3sng65m6"));
    OK(sealwright_encryptor_set_passphrase(encryptor, "open sesame"));
    OK(sealwright_encryptor_set_passphrase_cost(encryptor, 64, 1, 1));
    OK(sealwright_encrypt_file(encryptor, PLAIN, "sealed", false));

    OK(sealwright_decryptor_set_passphrase(decryptor, "open barley"));
    FAILS(REJECTED, sealwright_decrypt_file(decryptor, "sealed", "opened", false));
    OK(sealwright_decryptor_set_passphrase(decryptor, "open sesame"));
    check_opens("sealed");
    OK(sealwright_decryptor_set_max_passphrase_memory(decryptor, 32 << 10));
    FAILS(REJECTED, sealwright_decrypt_file(decryptor, "sealed", "opened", false));
    CHECK(last_error_has("above the limit"));

    bytes identity = contents("samples/x25519.identity");
    OK(sealwright_decryptor_add_identity(decryptor, identity.data, identity.len, NULL));
    free(identity.data);
    check_opens("sealed");
    stop();
}

/* Reads to the end or to an error. What comes must be the start of `plain`, and all on success. */
static sealwright_status read_all(memory *file, bytes plain) {
    sealwright_reader *reader;
    sealwright_status status;
    uint8_t piece[5000];
    size_t done = 0, len;

    file->position = 0;
    OK(sealwright_reader_new(decryptor, memory_read, file, &reader));
    FAILS(BUFFER, sealwright_reader_read(reader, NULL, 0, &len));
    do {
        status = sealwright_reader_read(reader, piece, sizeof piece, &len);
        CHECK(done + len <= plain.len && same(piece, len, plain.data + done, len));
        done += len;
    } while (len > 0);
    CHECK(status != SEALWRIGHT_OK || done == plain.len);
    CHECK(sealwright_reader_read(reader, piece, sizeof piece, &len) == status);
    sealwright_reader_free(reader);
    return status;
}

void file_streams(void) {
    bytes plain = uninitialised(140000);
    memory file = {0};
    sealwright_writer *writer;
    sealwright_seekable *seekable;
    uint8_t part[100];
    size_t len;

    start(true);
    for (size_t i = 0; i < plain.len; i++)
        plain.data[i] = (uint8_t)(i % 251);
    OK(sealwright_writer_new(encryptor, memory_write, &file, &writer));
    for (size_t i = 0; i < plain.len; i += 7000)
        OK(sealwright_writer_write(writer, plain.data + i, 7000));
    FAILS(REJECTED, read_all(&file, plain));
    OK(sealwright_writer_finish(writer));
    FAILS(STATE, sealwright_writer_finish(writer));
    FAILS(STATE, sealwright_writer_write(writer, TEXT("late")));
    sealwright_writer_free(writer);
    OK(read_all(&file, plain));

    file.held.data[1000] ^= 1;
    FAILS(REJECTED, read_all(&file, plain));
    FAILS(REJECTED, sealwright_seekable_new(decryptor, memory_read_at, &file, file.held.len - 1, &seekable));
    OK(sealwright_seekable_new(decryptor, memory_read_at, &file, file.held.len, &seekable));
    CHECK(sealwright_seekable_len(seekable) == plain.len);
    OK(sealwright_seekable_read_at(seekable, 131050, part, 100, &len));
    CHECK(same(part, len, plain.data + 131050, 100));
    OK(sealwright_seekable_read_at(seekable, plain.len - 1, part, 100, &len));
    CHECK(len == 1);
    for (int i = 0; i < 2; i++) {
        FAILS(REJECTED, sealwright_seekable_read_at(seekable, 0, part, 100, &len));
        FAILS(REJECTED, sealwright_seekable_read_at(seekable, 65535, part, 100, &len));
        OK(sealwright_seekable_read_at(seekable, 65536, part, 100, &len));
        CHECK(same(part, len, plain.data + 65536, 100));
    }
    sealwright_seekable_free(seekable);
    free(file.held.data), free(plain.data);
    stop();
}

void failing_callbacks(void) {
    memory file = {.fault = -EINTR};
    sealwright_writer *writer;
    sealwright_reader *reader;

    start(true);
    FAILS(ARGUMENT, sealwright_writer_new(encryptor, NULL, &file, &writer));
    OK(sealwright_writer_new(encryptor, memory_write, &file, &writer));
    file.fault = -ENOSPC;
    FAILS(IO, sealwright_writer_finish(writer));
    CHECK(last_error_has("No space"));
    sealwright_writer_free(writer);

    file.fault = PTRDIFF_MAX;
    FAILS(IO, sealwright_reader_new(decryptor, memory_read, &file, &reader));
    CHECK(last_error_has("impossible count"));
    free(file.held.data);
    stop();
}
