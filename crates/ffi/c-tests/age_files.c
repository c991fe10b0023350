/* Files in age's format. ../test has the age command make long.age and long.txt.age out of "long". */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"

/* Every other call is interrupted. */
static ptrdiff_t nervous_read(void *stream, uint8_t *buffer, size_t len) {
    static bool now;
    return (now = !now) ? -EINTR : memory_read(stream, buffer, len);
}

/* Reads to the end or to an error, which must then last. `fault` strikes after the first piece. */
static sealwright_status read_all(const sealwright_decryptor *decryptor, bytes file, bytes plain, ptrdiff_t fault) {
    memory stream = {.held = file};
    sealwright_reader *reader;
    sealwright_status status;
    uint8_t piece[5000];
    size_t done = 0, len;

    OK(sealwright_reader_new(decryptor, nervous_read, &stream, &reader));
    do {
        status = sealwright_reader_read(reader, piece, sizeof piece, &len);
        CHECK(done + len <= plain.len && same(piece, len, plain.data + done, len));
        if (done == 0)
            stream.fault = fault;
        done += len;
    } while (len > 0);
    CHECK(status != SEALWRIGHT_OK || done == plain.len);
    CHECK(sealwright_reader_read(reader, piece, sizeof piece, &len) == status && len == 0);
    sealwright_reader_free(reader);
    return status;
}

void reading_age_files(void) {
    pair keys = named_pair("age"), nobody = {NULL, new_decryptor()};
    bytes plain = contents("long");
    memory binary = {.held = contents("long.age")}, armored = {.held = contents("long.txt.age")};
    sealwright_seekable *seekable;
    uint8_t part[100];
    size_t len;

    CHECK(opens_to(keys.decryptor, "long.age", "long") && opens_to(keys.decryptor, "long.txt.age", "long"));
    for (int i = 0; i < 2; i++) {
        bytes file = i ? armored.held : binary.held;
        OK(read_all(keys.decryptor, file, plain, 0));
        FAILS(IO, read_all(keys.decryptor, file, plain, -ECANCELED));
        FAILS(REJECTED, read_all(keys.decryptor, (bytes){file.data, file.len - 100}, plain, 0));
    }
    FAILS(REJECTED, sealwright_decrypt_file(nobody.decryptor, "long.age", "opened", false));
    CHECK(last_error_has("X25519"));

    FAILS(REJECTED, sealwright_seekable_new(keys.decryptor, memory_read_at, &binary, binary.held.len - 1, &seekable));
    binary.held.data[1000] ^= 1;
    OK(sealwright_seekable_new(keys.decryptor, memory_read_at, &binary, binary.held.len, &seekable));
    CHECK(sealwright_seekable_len(seekable) == plain.len);
    binary.fault = -EIO;
    FAILS(IO, sealwright_seekable_read_at(seekable, 70000, part, 100, &len));
    binary.fault = -EINTR;
    OK(sealwright_seekable_read_at(seekable, 131050, part, 100, &len));
    CHECK(same(part, len, plain.data + 131050, 100));
    FAILS(REJECTED, sealwright_seekable_read_at(seekable, 0, part, 100, &len));
    CHECK(len == 0 && part[0] == 0 && memcmp(part, part + 1, 99) == 0);
    OK(sealwright_seekable_read_at(seekable, 65536, part, 100, &len));
    CHECK(same(part, len, plain.data + 65536, 100));
    FAILS(REJECTED, sealwright_seekable_read_at(seekable, 65535, part, 100, &len));
    sealwright_seekable_free(seekable);
    write_file("damaged.age", binary.held);
    FAILS(REJECTED, sealwright_decrypt_file(keys.decryptor, "damaged.age", "opened", false));

    /* Armor is refused before any key is tried, in either format. */
    memory ours = {.held = contents("samples/armored.txt")};
    FAILS(ARGUMENT, sealwright_seekable_new(nobody.decryptor, memory_read_at, &armored, armored.held.len, &seekable));
    FAILS(ARGUMENT, sealwright_seekable_new(nobody.decryptor, memory_read_at, &ours, ours.held.len, &seekable));

    OK(sealwright_decryptor_set_context(keys.decryptor, TEXT("monday")));
    FAILS(ARGUMENT, sealwright_decrypt_file(keys.decryptor, "long.age", "opened", false));
    CHECK(last_error_has("context") && access("opened", F_OK) != 0);
    free(plain.data), free(binary.held.data), free(armored.held.data), free(ours.held.data);
    free_pair(keys), free_pair(nobody);
}

static pair for_age(pair keys) {
    OK(sealwright_encryptor_set_format(keys.encryptor, SEALWRIGHT_FORMAT_AGE));
    return keys;
}

static void check_refused(pair keys, const char *cause) {
    memory file = {0};
    sealwright_writer *writer;
    FAILS(ARGUMENT, sealwright_encrypt_file(keys.encryptor, PLAIN, "refused", false));
    CHECK(last_error_has(cause) && access("refused", F_OK) != 0);
    FAILS(ARGUMENT, sealwright_writer_new(keys.encryptor, memory_write, &file, &writer));
    CHECK(file.held.len == 0);
    free_pair(keys);
}

void writing_age_files(void) {
    pair keys = for_age(named_pair("age"));
    bytes plain = contents("long");
    sealwright_writer *writer;

    OK(sealwright_encrypt_file(keys.encryptor, "long", "sealed", false));
    CHECK(system("age -d -i age.identity sealed | cmp - long") == 0);
    OK(sealwright_encryptor_set_armor(keys.encryptor, true));
    for (int finished = 0; finished < 2; finished++) {
        memory file = {.fault = -EINTR};
        OK(sealwright_writer_new(keys.encryptor, memory_write, &file, &writer));
        OK(sealwright_writer_write(writer, plain.data, plain.len));
        if (finished)
            OK(sealwright_writer_finish(writer));
        sealwright_writer_free(writer);
        write_file("sealed", file.held);
        CHECK(file_has("sealed", "-----BEGIN AGE"));
        CHECK((system("age -d -i age.identity -o opened sealed && cmp opened long") == 0) == finished);
        free(file.held.data);
    }
    free(plain.data);

    FAILS(ARGUMENT, sealwright_encryptor_set_format(NULL, SEALWRIGHT_FORMAT_AGE));
    FAILS(ARGUMENT, sealwright_encryptor_set_format(keys.encryptor, 2));
    OK(sealwright_encryptor_set_context(keys.encryptor, TEXT("monday")));
    OK(sealwright_encryptor_set_format(keys.encryptor, SEALWRIGHT_FORMAT_SEALWRIGHT));
    OK(sealwright_encrypt_file(keys.encryptor, PLAIN, "sealed", true));
    CHECK(file_has("sealed", "-----BEGIN SEALWRIGHT"));
    check_refused(for_age(keys), "context");

    sealwright_keyring *keyring = new_keyring();
    service outside = {0};
    check_refused(for_age(keyring_pair(keyring)), "key");
    check_refused(for_age(service_pair("kms", &outside)), "outside key");
    keys = for_age(named_pair("age"));
    OK(sealwright_encryptor_set_passphrase(keys.encryptor, "open sesame"));
    check_refused(keys, "passphrase");
    sealwright_keyring_free(keyring);
}

/* Also a test of the header's figure for the stack. */
void every_reader_of_age_files(void) {
    pair all[] = {passphrase_pair("open sesame"), named_pair("toy"), file_pair("ed25519.pub", "ed25519"),
                  file_pair("post-quantum.recipient", "samples/post-quantum.identity")};
    size_t dropped;

    /* The age command made this one. */
    OK(sealwright_decrypt_file(all[0].decryptor, "locked.identity", "unlocked", false));
    CHECK(file_has("unlocked", "AGE-SECRET-KEY-1"));
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        OK(sealwright_encrypt_file(for_age(all[i]).encryptor, PLAIN, "sealed", true));
        CHECK(file_has("sealed", "age-encryption.org/v1") && opens_to(all[i].decryptor, "sealed", PLAIN));
        OK(sealwright_encryptor_set_format(all[i].encryptor, SEALWRIGHT_FORMAT_SEALWRIGHT));
        OK(sealwright_rekey_file(all[i].decryptor, all[i].encryptor, "sealed", &dropped));
        OK(sealwright_rewrap_file(all[i].decryptor, all[i].encryptor, "sealed", &dropped));
        free_pair(all[i]);
    }
}

void age_passphrases(void) {
    pair composed = for_age(passphrase_pair("caf\xc3\xa9")), apart = passphrase_pair("cafe\xcc\x81");
    OK(sealwright_encrypt_file(composed.encryptor, PLAIN, "sealed", false));
    CHECK(opens_to(composed.decryptor, "sealed", PLAIN));
    FAILS(REJECTED, sealwright_decrypt_file(apart.decryptor, "sealed", "opened", false));
    CHECK(last_error_has("wrong passphrase"));
    OK(sealwright_decryptor_set_max_passphrase_memory(composed.decryptor, 512 << 10));
    FAILS(REJECTED, sealwright_decrypt_file(composed.decryptor, "sealed", "opened", false));
    CHECK(last_error_has("limit"));
    OK(sealwright_encryptor_set_passphrase_cost(composed.encryptor, 1024, 1, 1));
    FAILS(ARGUMENT, sealwright_encrypt_file(composed.encryptor, PLAIN, "sealed", true));
    OK(sealwright_encryptor_set_passphrase_cost(composed.encryptor, 1000, 3, 4));
    FAILS(ARGUMENT, sealwright_encrypt_file(composed.encryptor, PLAIN, "sealed", true));
    free_pair(composed), free_pair(apart);
}
