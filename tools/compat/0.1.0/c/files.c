/* The files of files.txt, and new ones. */
#include "check.h"

static buffer sealed, secret, opened;

static sealwright_decryptor *decryptor_for(const char *kind, const char *path, const char *context) {
    sealwright_decryptor *decryptor;
    OK(sealwright_decryptor_new(&decryptor));
    OK(sealwright_decryptor_set_context(decryptor, (const uint8_t *)context, strlen(context)));
    OK(sealwright_decryptor_set_threads(decryptor, 2));
    load(path, &secret);
    if (strcmp(kind, "key") == 0) {
        sealwright_keyring *keyring = load_keyring(path);
        OK(sealwright_decryptor_add_keyring(decryptor, keyring));
        sealwright_keyring_free(keyring);
    } else if (strcmp(kind, "identity") == 0) {
        OK(sealwright_decryptor_add_identity(decryptor, secret.data, secret.len, NULL));
    } else {
        OK(sealwright_decryptor_set_passphrase(decryptor, strtok((char *)secret.data, "\n")));
        OK(sealwright_decryptor_set_max_passphrase_memory(decryptor, 256 << 20));
    }
    return decryptor;
}

static void read_in_order(const sealwright_decryptor *decryptor, size_t expected_len) {
    sealwright_reader *reader;
    size_t len;
    sealed.position = opened.len = 0;
    OK(sealwright_reader_new(decryptor, buffer_read, &sealed, &reader));
    do {
        OK(sealwright_reader_read(reader, opened.data + opened.len, CAPACITY - opened.len, &len));
        opened.len += len;
    } while (len > 0);
    CHECK(is_plaintext(opened.data, opened.len, expected_len));
    sealwright_reader_free(reader);
}

static void read_by_offset(const sealwright_decryptor *decryptor, size_t expected_len) {
    sealwright_seekable *seekable;
    size_t len, offset = expected_len / 3;
    OK(sealwright_seekable_new(decryptor, buffer_read_at, &sealed, sealed.len, &seekable));
    CHECK(sealwright_seekable_len(seekable) == expected_len);
    OK(sealwright_seekable_read_at(seekable, offset, opened.data, CAPACITY, &len));
    CHECK(len == expected_len - offset && memcmp(opened.data, plaintext + offset, len) == 0);
    sealwright_seekable_free(seekable);
}

void stored_files(void) {
    FILE *list = fopen("files.txt", "r");
    char name[64], kind[32], path[64], context[64];
    size_t len, count = 0;
    CHECK(list != NULL);
    for (; fscanf(list, "%63s %zu %31s %63s %63s", name, &len, kind, path, context) == 5; count++) {
        subject = name;
        sealwright_decryptor *decryptor = decryptor_for(kind, path, context[0] == '-' ? "" : context);
        load(name, &sealed);
        read_in_order(decryptor, len);
        if (!strstr(name, "armor")) read_by_offset(decryptor, len);
        sealwright_decryptor_free(decryptor);
    }
    CHECK(count == 60 && fclose(list) == 0);
}

void new_files(void) {
    sealwright_keyring *keyring = load_keyring("keys/first.keys");
    sealwright_encryptor *encryptor;
    OK(sealwright_encryptor_new(&encryptor));
    OK(sealwright_encryptor_add_keyring(encryptor, keyring));
    sealwright_keyring_free(keyring);
    load("keys/ssh-locked.pub", &secret);
    OK(sealwright_encryptor_add_recipient(encryptor, (char *)secret.data));
    FAILS(KEY, sealwright_encryptor_add_recipient(encryptor, "nobody"));
    load("keys/passphrase", &secret);
    OK(sealwright_encryptor_set_passphrase(encryptor, strtok((char *)secret.data, "\n")));
    OK(sealwright_encryptor_set_passphrase_cost(encryptor, 64, 1, 1));
    OK(sealwright_encryptor_set_context(encryptor, TEXT("monday")));
    OK(sealwright_encryptor_set_padding(encryptor, true));
    OK(sealwright_encryptor_set_armor(encryptor, true));
    OK(sealwright_encryptor_set_threads(encryptor, 2));

    sealwright_writer *writer;
    sealed.len = 0;
    OK(sealwright_writer_new(encryptor, buffer_write, &sealed, &writer));
    OK(sealwright_writer_write(writer, plaintext, 5000));
    OK(sealwright_writer_finish(writer));
    FAILS(STATE, sealwright_writer_write(writer, plaintext, 1));
    sealwright_writer_free(writer);
    CHECK(memcmp(sealed.data, "-----BEGIN", 10) == 0);
    sealwright_decryptor *decryptor = decryptor_for("passphrase", "keys/passphrase", "monday");
    read_in_order(decryptor, 5000);
    sealwright_decryptor_free(decryptor);

    OK(sealwright_encrypt_file(encryptor, "files.txt", "new.swr", false));
    FAILS(EXISTS, sealwright_encrypt_file(encryptor, "files.txt", "new.swr", false));
    OK(sealwright_encrypt_file(encryptor, "records.txt", "new.swr", true));
    FAILS(IO, sealwright_encrypt_file(encryptor, "missing", "never", false));
    sealwright_encryptor_free(encryptor);

    decryptor = decryptor_for("key", "keys/other.keys", "monday");
    FAILS(REJECTED, sealwright_decrypt_file(decryptor, "new.swr", "copy", false));
    load("keys/ssh-locked", &secret);
    OK(sealwright_decryptor_add_identity(decryptor, secret.data, secret.len, "made-up lock"));
    OK(sealwright_decrypt_file(decryptor, "new.swr", "copy", false));
    load("copy", &opened);
    load("records.txt", &secret);
    CHECK(opened.len == secret.len && memcmp(opened.data, secret.data, opened.len) == 0);
    sealwright_decryptor_free(decryptor);
}
