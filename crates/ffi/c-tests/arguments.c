/* The rules at the top of the header. */
#include <pthread.h>

#include "check.h"

static const sealwright_flex_config CIV = {.mode = SEALWRIGHT_FLEX_CIV};

static sealwright_flex *new_flex(void) {
    sealwright_flex *flex;
    OK(sealwright_flex_new(&CIV, TEXT("sixteen byte key"), NULL, 0, &flex));
    return flex;
}

void null_pointers(void) {
    sealwright_flex *flex = new_flex(), *none = flex;
    sealwright_keyring *keyring;
    uint8_t out[64];
    size_t len = 1;

    FAILS(ARGUMENT, sealwright_flex_new(NULL, TEXT("sixteen byte key"), NULL, 0, &none));
    CHECK(none == NULL);
    FAILS(ARGUMENT, sealwright_flex_new(&CIV, TEXT("sixteen byte key"), NULL, 0, NULL));
    FAILS(ARGUMENT, sealwright_flex_seal(NULL, NULL, 0, NULL, 0, NULL, 0, out, 64, &len));
    CHECK(len == 0);
    FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 1, NULL, 0, NULL, 0, out, 64, &len));
    FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 0, NULL, 1, NULL, 0, out, 64, &len));
    FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 0, NULL, 0, NULL, 1, out, 64, &len));
    FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 0, NULL, 0, NULL, 0, NULL, 64, &len));
    FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 0, NULL, 0, NULL, 0, out, 64, NULL));
    FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 0, NULL, 0, NULL, 0, out, SIZE_MAX, &len));
    FAILS(ARGUMENT, sealwright_keyring_load(NULL, &keyring));
    FAILS(ARGUMENT, sealwright_writer_finish(NULL));
    CHECK(sealwright_flex_overhead(NULL) == 0);

    OK(sealwright_flex_seal(flex, NULL, 0, NULL, 0, NULL, 0, out, 64, &len));
    OK(sealwright_flex_open(flex, NULL, 0, NULL, 0, out, len, NULL, 0, &len));
    CHECK(len == 0);
    sealwright_flex_free(flex);
    sealwright_flex_free(NULL);
}

void overlapping_pointers(void) {
    sealwright_flex *flex = new_flex();
    uint8_t area[112] = {0}, zeros[112] = {0}, *out = area + 32;
    size_t len, words[8];

    /* The output is area[32..80], and the message has 16 bytes. */
    for (size_t start = 17; start < 80; start++)
        FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 0, NULL, 0, area + start, 16, out, 48, &len));
    FAILS(ARGUMENT, sealwright_flex_seal_in_place(flex, out, 1, NULL, 0, out, 48));
    FAILS(ARGUMENT, sealwright_flex_open_in_place(flex, NULL, 0, out + 47, 1, out, 48, &len));
    FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 0, NULL, 0, NULL, 0, (uint8_t *)words, 32, words));
    CHECK(last_error_has("overlaps"));
    CHECK(same(area, sizeof area, zeros, sizeof zeros));

    OK(sealwright_flex_seal(flex, area + 80, 16, area + 16, 16, area + 16, 16, out, 48, &len));
    sealwright_flex_free(flex);
}

void short_buffers(void) {
    sealwright_flex *flex = new_flex();
    uint8_t sealed[37], opened[5];
    size_t len;

    FAILS(BUFFER, sealwright_flex_seal(flex, NULL, 0, NULL, 0, TEXT("hello"), NULL, 0, &len));
    CHECK(len == 37);
    FAILS(BUFFER, sealwright_flex_seal(flex, NULL, 0, NULL, 0, TEXT("hello"), sealed, 36, &len));
    OK(sealwright_flex_seal(flex, NULL, 0, NULL, 0, TEXT("hello"), sealed, 37, &len));
    FAILS(BUFFER, sealwright_flex_open(flex, NULL, 0, NULL, 0, sealed, 37, opened, 4, &len));
    CHECK(len == 5);
    FAILS(REJECTED, sealwright_flex_open(flex, NULL, 0, NULL, 0, sealed, 31, opened, 5, &len));
    sealwright_flex_free(flex);
}

static void *fail_elsewhere(void *unused) {
    CHECK(strcmp(sealwright_last_error(), "") == 0);
    FAILS(ARGUMENT, sealwright_keyring_generate(NULL));
    CHECK(last_error_has("null"));
    return unused;
}

void error_messages(void) {
    sealwright_keyring *keyring;
    pthread_t thread;

    FAILS(IO, sealwright_keyring_load("absent.keys", &keyring));
    CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(last_error_has("absent.keys: No such file"));

    CHECK(strstr(sealwright_status_message(SEALWRIGHT_ERROR_REJECTED), "not authentic"));
    CHECK(strstr(sealwright_status_message(SEALWRIGHT_ERROR_EXISTS), "exists"));
    CHECK(strstr(sealwright_status_message(SEALWRIGHT_ERROR_INTERNAL), "internal"));
    CHECK(strstr(sealwright_status_message(SEALWRIGHT_ERROR_EXPIRED), "expired"));
    CHECK(strstr(sealwright_status_message(SEALWRIGHT_ERROR_EXPIRED + 1), "unknown"));
    CHECK(strstr(sealwright_status_message(-1), "unknown"));
    CHECK(strcmp(sealwright_version(), PKG_CONFIG_VERSION) == 0);
}

void misplaced_results(void) {
    sealwright_keyring *keyring = new_keyring();
    sealwright_flex *flex = new_flex();
    uint8_t out[64];
    size_t words[2], len = 1;

    FAILS(ARGUMENT, sealwright_flex_seal(flex, NULL, 0, NULL, 0, NULL, 0, out, 64,
                                         (size_t *)((uintptr_t)words + 1)));
    CHECK(last_error_has("aligned"));

    /* Clearing the result would turn the string into "", and the settings into the defaults. */
    union {
        char purpose[16];
        sealwright_records *records;
    } text = {"users.email"};
    FAILS(ARGUMENT, sealwright_records_randomized(keyring, text.purpose, &text.records));
    union {
        sealwright_channel_options options;
        sealwright_handshake *handshake;
    } settings = {{.cipher = SEALWRIGHT_CIPHER_CHACHA_POLY}};
    FAILS(ARGUMENT, sealwright_handshake_new(keyring, SEALWRIGHT_INITIATOR, &settings.options, out,
                                             &settings.handshake));

    /* One bad result leaves none of the others as it was. */
    sealwright_opener *opener = (sealwright_opener *)words;
    FAILS(ARGUMENT, sealwright_handshake_finish(NULL, out, NULL, &opener));
    CHECK(opener == NULL);
    const uint8_t *message = out;
    FAILS(ARGUMENT, sealwright_opener_feed(NULL, out, 1, NULL, &message, &len));
    CHECK(message == NULL && len == 0);

    sealwright_flex_free(flex);
    sealwright_keyring_free(keyring);
}

void keys_stay_out_of_messages(void) {
    sealwright_keyring *keyring = new_keyring(), *loaded;
    char text[200] = {0};
    size_t len;

    OK(sealwright_keyring_to_text(keyring, (uint8_t *)text, sizeof text - 1, &len));
    FAILS(IO, sealwright_keyring_load(text, &loaded));
    CHECK(last_error_has("looks like a key") && !last_error_has("KEY-1"));
    sealwright_keyring_free(keyring);
}

void a_saved_keyring_is_spared(void) {
    sealwright_keyring *keyring = new_keyring();
    sealwright_encryptor *encryptor;

    OK(sealwright_keyring_save_new(keyring, "saved.keys"));
    OK(sealwright_encryptor_new(&encryptor));
    OK(sealwright_encryptor_add_keyring(encryptor, keyring));
    FAILS(ARGUMENT, sealwright_encrypt_file(encryptor, "samples/plain.txt", "saved.keys", true));
    CHECK(last_error_has("key file"));
    sealwright_encryptor_free(encryptor);
    sealwright_keyring_free(keyring);
}
