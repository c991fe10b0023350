/* What goes wrong around the library: signals, inputs that change, and keys that are not there. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

static sealwright_encryptor *encryptor;
static sealwright_decryptor *decryptor;

static void start(void) {
    sealwright_keyring *keyring = new_keyring();
    OK(sealwright_encryptor_new(&encryptor));
    OK(sealwright_decryptor_new(&decryptor));
    OK(sealwright_encryptor_add_keyring(encryptor, keyring));
    OK(sealwright_decryptor_add_keyring(decryptor, keyring));
    sealwright_keyring_free(keyring);
}

static void stop(void) {
    sealwright_encryptor_free(encryptor), encryptor = NULL;
    sealwright_decryptor_free(decryptor), decryptor = NULL;
}

static bytes pattern(size_t len) {
    bytes made = uninitialised(len);
    for (size_t i = 0; i < len; i++)
        made.data[i] = (uint8_t)(i % 251);
    return made;
}

static bool interrupt(void) {
    static bool now;
    return now = !now;
}

static ptrdiff_t nervous_write(void *stream, const uint8_t *data, size_t len) {
    return interrupt() ? -EINTR : memory_write(stream, data, len);
}

static ptrdiff_t nervous_read(void *stream, uint8_t *buffer, size_t len) {
    return interrupt() ? -EINTR : memory_read(stream, buffer, len);
}

static ptrdiff_t nervous_read_at(void *stream, uint8_t *buffer, size_t len, uint64_t offset) {
    return interrupt() ? -EINTR : memory_read_at(stream, buffer, len, offset);
}

static memory write_nervously(bytes plain) {
    memory file = {0};
    sealwright_writer *writer;
    OK(sealwright_writer_new(encryptor, nervous_write, &file, &writer));
    OK(sealwright_writer_write(writer, plain.data, plain.len));
    OK(sealwright_writer_finish(writer));
    sealwright_writer_free(writer);
    return file;
}

void a_signal_in_every_callback(void) {
    bytes plain = pattern(70000), found = uninitialised(plain.len + 1);
    sealwright_reader *reader;
    sealwright_seekable *seekable;
    size_t len;

    start();
    for (int armored = 0; armored < 2; armored++) {
        OK(sealwright_encryptor_set_armor(encryptor, armored));
        memory file = write_nervously(plain);
        size_t done = 0;
        OK(sealwright_reader_new(decryptor, nervous_read, &file, &reader));
        do
            OK(sealwright_reader_read(reader, found.data + done, found.len - done, &len));
        while (done += len, len > 0);
        CHECK(same(found.data, done, plain.data, plain.len));
        sealwright_reader_free(reader);
        if (!armored) {
            OK(sealwright_seekable_new(decryptor, nervous_read_at, &file, file.held.len, &seekable));
            OK(sealwright_seekable_read_at(seekable, 0, found.data, found.len, &len));
            CHECK(same(found.data, len, plain.data, plain.len));
            sealwright_seekable_free(seekable);
        }
        free(file.held.data);
    }
    free(plain.data), free(found.data);
    stop();
}

void a_cancelled_read_skips_nothing(void) {
    bytes plain = pattern(140000), found = uninitialised(plain.len);
    sealwright_reader *reader;
    size_t len;

    start();
    memory file = write_nervously(plain);
    OK(sealwright_reader_new(decryptor, memory_read, &file, &reader));
    OK(sealwright_reader_read(reader, found.data, found.len, &len));
    file.fault = -ECANCELED;
    for (int i = 0; i < 2; i++)
        FAILS(IO, sealwright_reader_read(reader, found.data, found.len, &len));
    sealwright_reader_free(reader);

    /* A callback's ENOMEM is not the library's. */
    file.position = 0, file.fault = -ENOMEM;
    FAILS(IO, sealwright_reader_new(decryptor, memory_read, &file, &reader));
    free(file.held.data), free(plain.data), free(found.data);
    stop();
}

void a_file_that_lacks_a_piece_is_never_finished(void) {
    bytes plain = pattern(70000);
    sealwright_writer *writer;

    start();
    for (int refused = 0; refused < 2; refused++) {
        memory file = {0};
        OK(sealwright_writer_new(encryptor, memory_write, &file, &writer));
        OK(sealwright_writer_write(writer, TEXT("first half")));
        if (refused) {
            FAILS(ARGUMENT, sealwright_writer_write(writer, NULL, 100));
        } else {
            file.fault = -EAGAIN;
            FAILS(IO, sealwright_writer_write(writer, plain.data, plain.len));
        }
        size_t before = file.held.len;
        CHECK(sealwright_writer_write(writer, TEXT("the rest")) != SEALWRIGHT_OK);
        CHECK(sealwright_writer_finish(writer) != SEALWRIGHT_OK && last_error_has("earlier write"));
        sealwright_writer_free(writer);
        CHECK(file.held.len == before);
        free(file.held.data);
    }
    free(plain.data);
    stop();
}

/* The pipe holds less than the file, so the writer waits in the middle until this reads on. */
static void *shrink_then_drain(void *unused) {
    char piece[4096];
    int pipe = open("pipe", O_RDONLY);
    CHECK(pipe >= 0 && read(pipe, piece, 1) == 1 && truncate("plain", 1 << 20) == 0);
    while (read(pipe, piece, sizeof piece) > 0)
        continue;
    close(pipe);
    return unused;
}

void an_input_that_shrinks(void) {
    pthread_t thread;

    start();
    write_file("plain", (bytes){0});
    CHECK(truncate("plain", 8 << 20) == 0 && mkfifo("pipe", 0600) == 0);
    CHECK(pthread_create(&thread, NULL, shrink_then_drain, NULL) == 0);
    OK(sealwright_encryptor_set_threads(encryptor, 1));
    FAILS(IO, sealwright_encrypt_file(encryptor, "plain", "pipe", true));
    CHECK(last_error_has("shr") && pthread_join(thread, NULL) == 0);
    stop();
}

void a_missing_key_is_named(void) {
    sealwright_keyring *ours = new_keyring(), *theirs = new_keyring();
    sealwright_records *mine, *other;
    char text[200] = {0}, id[32];
    uint8_t record[64], out[64];
    size_t record_len, len;

    OK(sealwright_keyring_to_text(theirs, (uint8_t *)text, sizeof text - 1, &len));
    CHECK(sscanf(text, "# Sealwright key %31s", id) == 1);
    OK(sealwright_records_randomized(ours, "notes", &mine));
    OK(sealwright_records_randomized(theirs, "notes", &other));
    OK(sealwright_records_seal(other, NULL, 0, TEXT("no nuts"), record, sizeof record, &record_len));
    FAILS(REJECTED, sealwright_records_open(mine, NULL, 0, record, record_len, out, sizeof out, &len));
    CHECK(last_error_has(id));
    FAILS(REJECTED, sealwright_records_open(other, TEXT("row 8"), record, record_len, out, sizeof out, &len));
    CHECK(last_error_has("not authentic") && !last_error_has(id));
    FAILS(REJECTED, sealwright_records_reseal(mine, NULL, 0, record, record_len, out, sizeof out, &len));
    CHECK(last_error_has(id));
    sealwright_records_free(mine), sealwright_records_free(other);
    sealwright_keyring_free(ours), sealwright_keyring_free(theirs);
}

void a_passphrase_loses_its_line_end(void) {
    OK(sealwright_encryptor_new(&encryptor));
    OK(sealwright_decryptor_new(&decryptor));
    OK(sealwright_encryptor_set_passphrase(encryptor, "open sesame\n"));
    OK(sealwright_encryptor_set_passphrase_cost(encryptor, 64, 1, 1));
    OK(sealwright_decryptor_set_passphrase(decryptor, "open sesame"));
    OK(sealwright_encrypt_file(encryptor, "samples/plain.txt", "sealed", false));
    OK(sealwright_decrypt_file(decryptor, "sealed", "opened", false));
    stop();
}

void a_long_path_keeps_its_cause(void) {
    static char path[4000];
    sealwright_keyring *keyring;
    for (size_t i = 0; i + 3 < sizeof path; i += 3)
        memcpy(path + i, "é/", 3);
    FAILS(IO, sealwright_keyring_load(path, &keyring));
    CHECK(last_error_has("é/é/") && last_error_has("No such file"));
}

static void fail_at_exit(void) {
    sealwright_keyring *keyring;
    if (sealwright_keyring_load("absent.keys", &keyring) != SEALWRIGHT_ERROR_IO || !last_error_has("absent"))
        _exit(1);
}

static void fail_at_thread_exit(void *unused) {
    (void)unused;
    fail_at_exit();
}

void calls_while_ending(void) {
    pthread_key_t key;
    FAILS(ARGUMENT, sealwright_keyring_generate(NULL));
    CHECK(atexit(fail_at_exit) == 0 && pthread_key_create(&key, fail_at_thread_exit) == 0);
    CHECK(pthread_setspecific(key, "anything") == 0);
}

/* Public keys take the most stack, so this is also the test of the figure in the header. */
void every_kind_of_recipient(void) {
    const char *files[][2] = {{"post-quantum.recipient", "samples/post-quantum.identity"},
                              {"rsa.pub", "rsa"},
                              {"ed25519.pub", "ed25519"},
                              {"x25519.recipient", "locked.identity"}};
    OK(sealwright_encryptor_new(&encryptor));
    FAILS(KEY, sealwright_encryptor_add_recipient(encryptor, "ssh-rsa AAAAB3NzaC1yc2EAAAABAAAAAAEA"));
    for (int i = 0; i < 4; i++) {
        bytes recipient = contents(files[i][0]), identity = contents(files[i][1]);
        OK(sealwright_encryptor_add_recipient(encryptor, (const char *)recipient.data));
        CHECK(sealwright_encryptor_mixes_post_quantum(encryptor) == (i > 0));
        OK(sealwright_encrypt_file(encryptor, "samples/plain.txt", "sealed", true));

        OK(sealwright_decryptor_new(&decryptor));
        OK(sealwright_decryptor_add_identity(decryptor, identity.data, identity.len, "open sesame"));
        /* One that cannot be used spoils none that can. */
        FAILS(KEY, sealwright_decryptor_add_identity(decryptor, TEXT("AGE-PLUGIN-X-1QQQ"), NULL));
        OK(sealwright_decrypt_file(decryptor, "sealed", "opened", true));
        sealwright_decryptor_free(decryptor), decryptor = NULL;
        free(recipient.data), free(identity.data);
    }
    CHECK(!sealwright_encryptor_mixes_post_quantum(NULL));
    stop();
}
