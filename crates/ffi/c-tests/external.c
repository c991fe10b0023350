/* Outside keys. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"

static ptrdiff_t not_authentic(void *user, const uint8_t *input, size_t input_len, uint8_t *out, size_t capacity) {
    (void)user, (void)input, (void)input_len, (void)out, (void)capacity;
    return 0;
}

/* Returns a status where a length belongs. */
static ptrdiff_t says_true(void *user, const uint8_t *input, size_t input_len, uint8_t *out, size_t capacity) {
    return not_authentic(user, input, input_len, out, capacity) + 1;
}

void outside_keys(void) {
    service ours = {.mask = 0x55}, theirs = {.mask = 0x33};
    pair kms = service_pair("kms/März", &ours), other = service_pair("kms/April", &theirs);
    pair impostor = service_pair("kms/März", &theirs), doubter = {NULL, new_decryptor()};
    char name[257] = {0};

    ours.fault = -EINTR;
    OK(sealwright_encrypt_file(kms.encryptor, PLAIN, "sealed", false));
    CHECK(opens_to(kms.decryptor, "sealed", PLAIN) && ours.calls == 3);
    FAILS(REJECTED, sealwright_decrypt_file(other.decryptor, "sealed", "opened", false));
    CHECK(last_error_has("kms/März") && theirs.calls == 0);
    FAILS(REJECTED, sealwright_decrypt_file(impostor.decryptor, "sealed", "opened", false));
    OK(sealwright_decryptor_add_external(doubter.decryptor, "kms/März", not_authentic, NULL));
    FAILS(REJECTED, sealwright_decrypt_file(doubter.decryptor, "sealed", "opened", false));
    OK(sealwright_decryptor_set_context(kms.decryptor, TEXT("monday")));
    FAILS(REJECTED, sealwright_decrypt_file(kms.decryptor, "sealed", "opened", false));

    FAILS(ARGUMENT, sealwright_encryptor_add_external(NULL, "kms", service_convert, &ours));
    FAILS(ARGUMENT, sealwright_encryptor_add_external(kms.encryptor, NULL, service_convert, &ours));
    FAILS(ARGUMENT, sealwright_encryptor_add_external(kms.encryptor, "kms", NULL, &ours));
    FAILS(ARGUMENT, sealwright_encryptor_add_external(kms.encryptor, "", service_convert, &ours));
    FAILS(ARGUMENT, sealwright_decryptor_add_external(NULL, "kms", service_convert, &ours));
    FAILS(ARGUMENT, sealwright_decryptor_add_external(kms.decryptor, "kms", NULL, &ours));
    FAILS(ARGUMENT, sealwright_decryptor_add_external(kms.decryptor, "caf\xe9", service_convert, &ours));
    memset(name, 'x', 255);
    OK(sealwright_decryptor_add_external(kms.decryptor, name, service_convert, &ours));
    name[255] = 'x';
    FAILS(ARGUMENT, sealwright_decryptor_add_external(kms.decryptor, name, service_convert, &ours));
    free_pair(kms), free_pair(other), free_pair(impostor), free_pair(doubter);
}

void failing_outside_keys(void) {
    service first = {.mask = 0x55}, second = {.mask = 0x33, .thread = pthread_self()};
    pair kms = service_pair("first", &first);
    const struct {
        ptrdiff_t returned;
        const char *cause;
    } faults[] = {{-ETIMEDOUT, "timed out"},        {-ENOMEM, "Cannot allocate"},      {-EBADMSG, "Bad message"},
                  {17 << 10, "impossible count"}, {PTRDIFF_MAX, "impossible count"}, {PTRDIFF_MIN, "impossible count"}};

    OK(sealwright_encrypt_file(kms.encryptor, PLAIN, "sealed", false));
    bytes sealed = contents("sealed");
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        first.fault = faults[i].returned;
        FAILS(IO, sealwright_encrypt_file(kms.encryptor, PLAIN, "sealed", true));
        CHECK(last_error_has("first") && last_error_has(faults[i].cause));
        first.fault = faults[i].returned;
        FAILS(IO, sealwright_decrypt_file(kms.decryptor, "sealed", "opened", true));
        CHECK(last_error_has("first") && last_error_has(faults[i].cause));
    }
    /* Lengths that fit the buffer, and are wrong. */
    for (ptrdiff_t len = 1; len < 2000; len += 1000) {
        first.fault = len;
        FAILS(REJECTED, sealwright_decrypt_file(kms.decryptor, "sealed", "opened", true));
    }
    pair silent = {new_encryptor(), NULL};
    OK(sealwright_encryptor_add_external(silent.encryptor, "silent", not_authentic, NULL));
    FAILS(IO, sealwright_encrypt_file(silent.encryptor, PLAIN, "sealed", true));
    pair mistaken = {new_encryptor(), NULL};
    OK(sealwright_encryptor_add_external(mistaken.encryptor, "mistaken", says_true, NULL));
    FAILS(IO, sealwright_encrypt_file(mistaken.encryptor, PLAIN, "sealed", true));
    CHECK(last_error_has("wrote nothing"));
    CHECK(file_is("sealed", sealed) && access("opened", F_OK) != 0);

    /* An outage leaves the other key to try, and a cancellation does not. */
    OK(sealwright_encryptor_add_external(kms.encryptor, "second", service_convert, &second));
    OK(sealwright_decryptor_add_external(kms.decryptor, "second", service_convert, &second));
    OK(sealwright_encrypt_file(kms.encryptor, PLAIN, "sealed", true));
    first.fault = -ETIMEDOUT;
    CHECK(opens_to(kms.decryptor, "sealed", PLAIN) && second.calls == 2);
    first.fault = -ECANCELED;
    FAILS(IO, sealwright_decrypt_file(kms.decryptor, "sealed", "opened", true));
    CHECK(last_error_has("cancelled") && second.calls == 2);
    free_pair(kms), free_pair(silent), free_pair(mistaken);
    free(sealed.data);
}

void a_stream_outlives_its_outside_key(void) {
    service *outside = calloc(1, sizeof *outside);
    pair kms = service_pair("kms", outside);
    memory file = {0};
    sealwright_writer *writer;
    sealwright_reader *reader;
    uint8_t found[10];
    size_t len;

    OK(sealwright_writer_new(kms.encryptor, memory_write, &file, &writer));
    OK(sealwright_reader_new(kms.decryptor, memory_read, &file, &reader));
    free(outside);
    free_pair(kms);
    OK(sealwright_writer_write(writer, TEXT("no nuts")));
    OK(sealwright_writer_finish(writer));
    OK(sealwright_reader_read(reader, found, sizeof found, &len));
    CHECK(same(found, len, TEXT("no nuts")));
    sealwright_writer_free(writer), sealwright_reader_free(reader);
    free(file.held.data);
}

/* Where the latest callback saw a file key, which ends the plaintext, and what it was. */
static const uint8_t *places[2];
static uint8_t file_key[32];

static ptrdiff_t watched_encrypt(void *user, const uint8_t *input, size_t input_len, uint8_t *out, size_t capacity) {
    places[0] = input + input_len - sizeof file_key;
    places[1] = memcpy(out + 1000, places[0], sizeof file_key); /* as if `out` were scratch space */
    memcpy(file_key, places[0], sizeof file_key);
    return service_convert(user, input, input_len, out, capacity);
}

static ptrdiff_t watched_decrypt(void *user, const uint8_t *input, size_t input_len, uint8_t *out, size_t capacity) {
    ptrdiff_t returned = service_convert(user, input, input_len, out, capacity);
    places[0] = places[1] = out + input_len - sizeof file_key;
    CHECK(same(places[0], sizeof file_key, file_key, sizeof file_key));
    return returned;
}

static bool wiped(void) {
    return !is_left_at(places[0], file_key, sizeof file_key) && !is_left_at(places[1], file_key, sizeof file_key);
}

void file_keys_are_wiped(void) {
    service outside = {.mask = 0x55, .thread = pthread_self()};
    pair kms = {new_encryptor(), new_decryptor()};
    const ptrdiff_t faults[] = {0, -EIO, 1, PTRDIFF_MAX};

    CHECK(is_left_at("a check that can see", TEXT("a check")));
    OK(sealwright_encryptor_add_external(kms.encryptor, "kms", watched_encrypt, &outside));
    OK(sealwright_decryptor_add_external(kms.decryptor, "kms", watched_decrypt, &outside));
    outside.fault = -EIO;
    FAILS(IO, sealwright_encrypt_file(kms.encryptor, PLAIN, "sealed", false));
    CHECK(wiped());
    OK(sealwright_encrypt_file(kms.encryptor, PLAIN, "sealed", false));
    CHECK(wiped());
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        outside.fault = faults[i];
        CHECK(opens_to(kms.decryptor, "sealed", PLAIN) == !faults[i] && wiped());
    }
    free_pair(kms);
}
