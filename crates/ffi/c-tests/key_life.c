/* Keys that are added, promoted and retired, and keyrings that are locked. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

typedef struct {
    char of[4][SEALWRIGHT_KEY_ID_SIZE];
    size_t count;
} ids;

static ids ids_of(const sealwright_keyring *keyring) {
    ids found = {0};
    size_t len;
    OK(sealwright_keyring_ids(keyring, (char *)found.of, sizeof found.of, &len));
    found.count = len / SEALWRIGHT_KEY_ID_SIZE;
    return found;
}

/* Frees the keyring too. */
static bool holds(sealwright_keyring *keyring, ids expected) {
    ids found = ids_of(keyring);
    sealwright_keyring_free(keyring);
    return found.count == expected.count && memcmp(found.of, expected.of, sizeof found.of) == 0;
}

static sealwright_status load(const char *path, const sealwright_decryptor *unlock, sealwright_keyring **keyring) {
    return unlock ? sealwright_keyring_load_locked(path, unlock, keyring) : sealwright_keyring_load(path, keyring);
}

/* The keyring whose life is followed: the file at `path`, or without one the value `current`. */
static sealwright_keyring *current;
static const char *path;
static const sealwright_decryptor *unlock;

static sealwright_status change(uint32_t what, const char *id) {
    sealwright_keyring *changed = current, *loaded;
    ids before = ids_of(current);
    bytes text = path ? contents(path) : (bytes){0};
    sealwright_status status = path ? sealwright_keyring_change_file(path, unlock, what, id, &changed)
                                    : sealwright_keyring_change(current, what, id, &changed);
    if (status == SEALWRIGHT_OK) {
        CHECK(holds(current, before));
        current = changed;
    } else {
        CHECK(changed == NULL && (!path || file_is(path, text)));
    }
    if (status == SEALWRIGHT_OK && path) {
        OK(load(path, unlock, &loaded));
        CHECK(holds(loaded, ids_of(current)));
    }
    free(text.data);
    return status;
}

static void live(void) {
    ids first = ids_of(current);
    pair old = keyring_pair(current);
    OK(sealwright_encrypt_file(old.encryptor, PLAIN, "old.swr", true));

    OK(change(SEALWRIGHT_KEY_ADD, NULL));
    ids added = ids_of(current);
    CHECK(added.count == 2 && strcmp(added.of[0], first.of[0]) == 0);
    pair staged = keyring_pair(current);
    OK(sealwright_encrypt_file(staged.encryptor, PLAIN, "staged.swr", true));
    CHECK(opens_to(old.decryptor, "staged.swr", PLAIN));

    FAILS(KEY, change(SEALWRIGHT_KEY_PROMOTE, "0badc0de"));
    CHECK(last_error_has("0badc0de"));
    FAILS(KEY, change(SEALWRIGHT_KEY_RETIRE, "0badc0de"));
    FAILS(ARGUMENT, change(SEALWRIGHT_KEY_RETIRE, first.of[0]));
    CHECK(last_error_has("primary"));
    FAILS(ARGUMENT, change(SEALWRIGHT_KEY_PROMOTE, "hunter2"));
    CHECK(!last_error_has("hunter2"));
    FAILS(ARGUMENT, change(SEALWRIGHT_KEY_PROMOTE, NULL));
    FAILS(ARGUMENT, change(SEALWRIGHT_KEY_ADD, first.of[0]));
    FAILS(ARGUMENT, change(0, NULL));

    OK(change(SEALWRIGHT_KEY_PROMOTE, added.of[1]));
    pair promoted = keyring_pair(current);
    OK(sealwright_encrypt_file(promoted.encryptor, PLAIN, "new.swr", true));
    CHECK(opens_to(staged.decryptor, "new.swr", PLAIN) && !opens_to(old.decryptor, "new.swr", PLAIN));
    CHECK(opens_to(promoted.decryptor, "old.swr", PLAIN));

    OK(change(SEALWRIGHT_KEY_RETIRE, first.of[0]));
    OK(change(SEALWRIGHT_KEY_ROTATE, NULL));
    CHECK(ids_of(current).count == 2 && strcmp(ids_of(current).of[1], added.of[1]) == 0);
    pair last = keyring_pair(current);
    CHECK(opens_to(last.decryptor, "new.swr", PLAIN) && !opens_to(last.decryptor, "old.swr", PLAIN));
    if (path) {
        FAILS(ARGUMENT, sealwright_encrypt_file(last.encryptor, PLAIN, path, true));
        FAILS(ARGUMENT, sealwright_decrypt_file(last.decryptor, "new.swr", path, true));
    }
    free_pair(old), free_pair(staged), free_pair(promoted), free_pair(last);
    sealwright_keyring_free(current), current = NULL;
}

void a_keys_life(void) {
    current = new_keyring();
    live();

    current = new_keyring(), path = "plain.keys";
    OK(sealwright_keyring_save_new(current, path));
    FILE *file = fopen(path, "a");
    CHECK(file && fputs("\n# ask Ada first\n", file) >= 0 && fclose(file) == 0);
    live();
    CHECK(file_has(path, "ask Ada first"));

    service outside = {.mask = 0x55};
    pair lock = service_pair("kms", &outside);
    current = new_keyring(), path = "locked.keys", unlock = lock.decryptor;
    OK(sealwright_keyring_save_locked(current, lock.encryptor, path));
    live();
    CHECK(!file_has(path, "SEALWRIGHT-KEY"));
    free_pair(lock);
}

void key_ids(void) {
    sealwright_keyring *keyring = new_keyring(), *two;
    bytes out = uninitialised(2 * SEALWRIGHT_KEY_ID_SIZE);
    char text[200] = {0};
    size_t len = 1;

    OK(sealwright_keyring_change(keyring, SEALWRIGHT_KEY_ROTATE, NULL, &two));
    FAILS(ARGUMENT, sealwright_keyring_ids(NULL, (char *)out.data, out.len, &len));
    CHECK(len == 0);
    FAILS(ARGUMENT, sealwright_keyring_ids(two, NULL, out.len, &len));
    FAILS(ARGUMENT, sealwright_keyring_ids(two, (char *)out.data, out.len, NULL));
    FAILS(BUFFER, sealwright_keyring_ids(two, NULL, 0, &len));
    CHECK(len == out.len);
    FAILS(BUFFER, sealwright_keyring_ids(two, (char *)out.data, out.len - 1, &len));
    OK(sealwright_keyring_ids(two, (char *)out.data, out.len, &len));

    const char *older = (const char *)out.data + SEALWRIGHT_KEY_ID_SIZE;
    OK(sealwright_keyring_to_text(keyring, (uint8_t *)text, sizeof text - 1, &len));
    CHECK(strlen(older) == 8 && strstr(text, older) && !strstr(text, (const char *)out.data));
    sealwright_keyring_free(keyring), sealwright_keyring_free(two);
    free(out.data);
}

void every_kind_of_lock(void) {
    service outside = {.mask = 0x55};
    pair locks[] = {passphrase_pair("open sesame"), named_pair("age"), named_pair("toy"), service_pair("kms", &outside),
                    file_pair("post-quantum.recipient", "samples/post-quantum.identity")};
    sealwright_keyring *keyring = new_keyring(), *loaded;
    ids expected = ids_of(keyring);
    const sealwright_decryptor *previous = NULL;
    struct stat status;

    OK(sealwright_keyring_save_new(keyring, "relocked.keys"));
    for (size_t i = 0; i < sizeof locks / sizeof *locks; i++) {
        memory text = {0};
        /* A keyring has a context of its own. */
        OK(sealwright_encryptor_set_context(locks[i].encryptor, TEXT("one")));
        OK(sealwright_decryptor_set_context(locks[i].decryptor, TEXT("another")));
        OK(sealwright_keyring_write_locked(keyring, locks[i].encryptor, memory_write, &text));
        CHECK(same(text.held.data, 10, TEXT("-----BEGIN")));
        OK(sealwright_keyring_parse_locked(text.held.data, text.held.len, locks[i].decryptor, &loaded));
        CHECK(holds(loaded, expected));
        FAILS(KEY, sealwright_keyring_parse(text.held.data, text.held.len, &loaded));
        FAILS(KEY, sealwright_keyring_parse_locked(text.held.data, text.held.len / 2, locks[i].decryptor, &loaded));
        free(text.held.data);

        OK(sealwright_keyring_lock_file("relocked.keys", previous, locks[i].encryptor));
        CHECK(load("relocked.keys", previous, &loaded) == (i ? SEALWRIGHT_ERROR_REJECTED : SEALWRIGHT_ERROR_KEY));
        previous = locks[i].decryptor;
    }
    OK(sealwright_keyring_unlock_file("relocked.keys", previous));
    OK(sealwright_keyring_load("relocked.keys", &loaded));
    CHECK(holds(loaded, expected));
    CHECK(stat("relocked.keys", &status) == 0 && (status.st_mode & 0777) == 0600);
    for (size_t i = 0; i < sizeof locks / sizeof *locks; i++)
        free_pair(locks[i]);
    sealwright_keyring_free(keyring);
}

void refused_locks_change_nothing(void) {
    service outside = {.mask = 0x55};
    sealwright_keyring *keyring = new_keyring(), *none = keyring;
    pair lock = passphrase_pair("open sesame"), wrong = passphrase_pair("open barley");
    pair kms = service_pair("kms", &outside), keyed = keyring_pair(keyring), nobody = {new_encryptor(), NULL};
    memory sink = {.fault = -ENOSPC};

    OK(sealwright_keyring_save_new(keyring, "plain.keys"));
    OK(sealwright_keyring_save_locked(keyring, lock.encryptor, "locked.keys"));
    bytes plain = contents("plain.keys"), locked = contents("locked.keys");

    FAILS(KEY, sealwright_keyring_load("locked.keys", &none));
    CHECK(none == NULL && last_error_has("locked.keys: ") && last_error_has("passphrase"));
    FAILS(KEY, sealwright_keyring_rotate_file("locked.keys", &none));
    FAILS(KEY, sealwright_keyring_change_file("locked.keys", NULL, SEALWRIGHT_KEY_ADD, NULL, &none));
    FAILS(KEY, sealwright_keyring_lock_file("locked.keys", NULL, wrong.encryptor));

    FAILS(KEY, sealwright_keyring_load_locked("plain.keys", lock.decryptor, &none));
    FAILS(KEY, sealwright_keyring_parse_locked(plain.data, plain.len, lock.decryptor, &none));
    FAILS(KEY, sealwright_keyring_change_file("plain.keys", lock.decryptor, SEALWRIGHT_KEY_ADD, NULL, &none));
    FAILS(KEY, sealwright_keyring_lock_file("plain.keys", lock.decryptor, lock.encryptor));
    FAILS(KEY, sealwright_keyring_unlock_file("plain.keys", lock.decryptor));

    FAILS(REJECTED, sealwright_keyring_load_locked("locked.keys", wrong.decryptor, &none));
    CHECK(last_error_has("wrong passphrase"));
    FAILS(REJECTED, sealwright_keyring_change_file("locked.keys", wrong.decryptor, SEALWRIGHT_KEY_ADD, NULL, &none));
    FAILS(REJECTED, sealwright_keyring_lock_file("locked.keys", wrong.decryptor, wrong.encryptor));
    FAILS(REJECTED, sealwright_keyring_unlock_file("locked.keys", wrong.decryptor));

    FAILS(EXISTS, sealwright_keyring_save_locked(keyring, lock.encryptor, "plain.keys"));
    FAILS(ARGUMENT, sealwright_keyring_save_locked(keyring, keyed.encryptor, "new.keys"));
    FAILS(ARGUMENT, sealwright_keyring_lock_file("plain.keys", NULL, nobody.encryptor));
    FAILS(IO, sealwright_keyring_lock_file("new.keys", NULL, lock.encryptor));
    outside.fault = -ETIMEDOUT;
    FAILS(IO, sealwright_keyring_save_locked(keyring, kms.encryptor, "new.keys"));
    outside.fault = -ETIMEDOUT;
    FAILS(IO, sealwright_keyring_lock_file("locked.keys", lock.decryptor, kms.encryptor));
    FAILS(IO, sealwright_keyring_write_locked(keyring, kms.encryptor, memory_write, &sink));
    CHECK(last_error_has("No space"));

    FAILS(ARGUMENT, sealwright_keyring_change(NULL, SEALWRIGHT_KEY_ADD, NULL, &none));
    FAILS(ARGUMENT, sealwright_keyring_change(keyring, SEALWRIGHT_KEY_ADD, NULL, NULL));
    CHECK(mkfifo("pipe", 0600) == 0);
    FAILS(ARGUMENT, sealwright_keyring_change_file("pipe", NULL, SEALWRIGHT_KEY_ADD, NULL, &none));
    CHECK(unlink("pipe") == 0);
    FAILS(ARGUMENT, sealwright_keyring_change_file(NULL, NULL, SEALWRIGHT_KEY_ADD, NULL, &none));
    FAILS(ARGUMENT, sealwright_keyring_change_file("plain.keys", NULL, SEALWRIGHT_KEY_ADD, NULL, NULL));
    FAILS(ARGUMENT, sealwright_keyring_load_locked("plain.keys", NULL, &none));
    FAILS(ARGUMENT, sealwright_keyring_load_locked(NULL, lock.decryptor, &none));
    FAILS(ARGUMENT, sealwright_keyring_load_locked("locked.keys", lock.decryptor, NULL));
    FAILS(ARGUMENT, sealwright_keyring_parse_locked(plain.data, plain.len, NULL, &none));
    FAILS(ARGUMENT, sealwright_keyring_parse_locked(NULL, 1, lock.decryptor, &none));
    FAILS(KEY, sealwright_keyring_parse_locked(NULL, 0, lock.decryptor, &none));
    FAILS(ARGUMENT, sealwright_keyring_save_locked(NULL, lock.encryptor, "new.keys"));
    FAILS(ARGUMENT, sealwright_keyring_save_locked(keyring, NULL, "new.keys"));
    FAILS(ARGUMENT, sealwright_keyring_save_locked(keyring, lock.encryptor, NULL));
    FAILS(ARGUMENT, sealwright_keyring_write_locked(NULL, lock.encryptor, memory_write, &sink));
    FAILS(ARGUMENT, sealwright_keyring_write_locked(keyring, NULL, memory_write, &sink));
    FAILS(ARGUMENT, sealwright_keyring_write_locked(keyring, lock.encryptor, NULL, &sink));
    FAILS(ARGUMENT, sealwright_keyring_lock_file(NULL, NULL, lock.encryptor));
    FAILS(ARGUMENT, sealwright_keyring_lock_file("locked.keys", lock.decryptor, NULL));
    FAILS(ARGUMENT, sealwright_keyring_unlock_file(NULL, lock.decryptor));
    FAILS(ARGUMENT, sealwright_keyring_unlock_file("locked.keys", NULL));

    CHECK(file_is("plain.keys", plain) && file_is("locked.keys", locked));
    CHECK(access("new.keys", F_OK) != 0 && sink.held.len == 0);
    free_pair(lock), free_pair(wrong), free_pair(kms), free_pair(keyed), free_pair(nobody);
    sealwright_keyring_free(keyring);
    free(plain.data), free(locked.data);
}
