/* Signed files. ../test has made the keys in signing/, whose comments are their names. */
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

extern char **environ;

#define SOCKET "./agent.socket"

static pair new_pair(void) {
    sealwright_keyring *keyring;
    OK(sealwright_keyring_load("samples/sample.keys", &keyring));
    pair made = keyring_pair(keyring);
    sealwright_keyring_free(keyring);
    return made;
}

/* Signs with the file `key` and trusts the file `signers`. Either may be null. */
static pair signing_pair(const char *key, const char *signers) {
    pair made = new_pair();
    size_t skipped = 0;
    if (key)
        OK(sealwright_encryptor_set_signing_key_file(made.encryptor, key, NULL, NULL));
    if (signers)
        OK(sealwright_decryptor_add_signers_file(made.decryptor, signers, &skipped));
    CHECK(skipped == 0);
    return made;
}

static void write_signed(const char *key, const char *path) {
    pair keys = signing_pair(key, NULL);
    OK(sealwright_encrypt_file(keys.encryptor, "long", path, true));
    free_pair(keys);
}

static bool is_signer(const sealwright_signer *signer, const char *name) {
    char line[200];
    if (!signer || !name)
        return !signer && !name;
    snprintf(line, sizeof line, " %s %s (", signer->fingerprint, name);
    return strcmp(signer->name, name) == 0 && strlen(signer->fingerprint) == 50 && file_has("fingerprints", line);
}

/* The file at `path` holds "long", and both kinds of reader name this signer, or none for null. */
static void check_signer(const sealwright_decryptor *decryptor, const char *path, const char *name) {
    memory file = {.held = contents(path)};
    sealwright_reader *reader;
    sealwright_seekable *seekable;
    uint8_t part[100];
    size_t len;

    CHECK(opens_to(decryptor, path, "long"));
    OK(sealwright_reader_new(decryptor, memory_read, &file, &reader));
    const sealwright_signer *signer = sealwright_reader_signer(reader);
    OK(sealwright_reader_read(reader, part, sizeof part, &len));
    CHECK(is_signer(signer, name));
    OK(sealwright_seekable_new(decryptor, memory_read_at, &file, file.held.len, &seekable));
    CHECK(is_signer(sealwright_seekable_signer(seekable), name));
    sealwright_reader_free(reader);
    sealwright_seekable_free(seekable);
    free(file.held.data);
}

/* This also shows that the largest numbers fit the stated stack. */
void every_kind_of_signing_key(void) {
    const char *names[] = {"ada", "p256", "p384", "p521", "rsa"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char key[64], public[64];
        snprintf(key, sizeof key, "signing/%s", names[i]);
        snprintf(public, sizeof public, "signing/%s.pub", names[i]);
        pair keys = signing_pair(key, public);
        size_t dropped;
        OK(sealwright_encrypt_file(keys.encryptor, "long", "sealed", true));
        OK(sealwright_rekey_file(keys.decryptor, keys.encryptor, "sealed", &dropped));
        check_signer(keys.decryptor, "sealed", names[i]);
        free_pair(keys);
    }
}

void signing_from_memory(void) {
    pair keys = new_pair();
    bytes key = contents("signing/ada"), public = contents("signing/ada.pub"), plain = contents("long");
    memory file = {0};
    sealwright_writer *writer;
    char text[1000] = {0};
    size_t len, skipped;

    OK(sealwright_encryptor_set_signing_key_file(keys.encryptor, "signing/eve", NULL, NULL));
    OK(sealwright_encryptor_set_signing_key(keys.encryptor, key.data, key.len, NULL, NULL));
    free(key.data);
    OK(sealwright_writer_new(keys.encryptor, memory_write, &file, &writer));
    OK(sealwright_writer_write(writer, plain.data, plain.len));
    OK(sealwright_writer_finish(writer));
    sealwright_writer_free(writer);
    write_file("sealed", file.held);
    OK(sealwright_inspect_file("sealed", (uint8_t *)text, sizeof text - 1, &len));
    CHECK(strstr(text, "\"signed\": true") && strstr(text, "\"chunk_size\": 262144"));
    check_signer(keys.decryptor, "sealed", NULL);
    CHECK(!sealwright_reader_signer(NULL) && !sealwright_seekable_signer(NULL));

    len = (size_t)snprintf(text, sizeof text, "nonsense\nada namespaces=\"sealwright-*\" %s", (char *)public.data);
    OK(sealwright_decryptor_add_signers(keys.decryptor, (uint8_t *)text, len, &skipped));
    CHECK(skipped == 1);
    OK(sealwright_decryptor_add_signers_file(keys.decryptor, "signing/eve.pub", &skipped));
    check_signer(keys.decryptor, "sealed", "ada");
    write_signed("signing/eve", "sealed");
    check_signer(keys.decryptor, "sealed", "eve");
    free(public.data), free(plain.data), free(file.held.data);
    free_pair(keys);
}

static void check_refused(const sealwright_decryptor *decryptor, const char *path, const char *cause) {
    memory file = {.held = contents(path)};
    pair to = new_pair(), signing = signing_pair("signing/ada", NULL);
    sealwright_reader *reader;
    sealwright_seekable *seekable;
    uint8_t part[100];
    size_t len;

    FAILS(REJECTED, sealwright_decrypt_file(decryptor, path, "opened", false));
    CHECK(last_error_has(cause) && access("opened", F_OK) != 0);
    sealwright_status status = sealwright_reader_new(decryptor, memory_read, &file, &reader);
    FAILS(REJECTED, status ? status : sealwright_reader_read(reader, part, sizeof part, &len));
    CHECK(last_error_has(cause));
    FAILS(REJECTED, sealwright_seekable_new(decryptor, memory_read_at, &file, file.held.len, &seekable));
    CHECK(last_error_has(cause));
    FAILS(REJECTED, sealwright_rekey_file(decryptor, signing.encryptor, path, &len));
    CHECK(last_error_has(cause));
    FAILS(REJECTED, sealwright_rewrap_file(decryptor, to.encryptor, path, &len));
    CHECK(file_is(path, file.held));
    sealwright_reader_free(reader);
    free(file.held.data);
    free_pair(to), free_pair(signing);
}

void only_trusted_files_open(void) {
    pair keys = signing_pair(NULL, "signing/ada.pub");
    bytes identity = contents("age.identity");
    OK(sealwright_decryptor_add_identity(keys.decryptor, identity.data, identity.len, NULL));

    check_refused(keys.decryptor, "long.age", "not signed");
    write_signed(NULL, "sealed");
    check_refused(keys.decryptor, "sealed", "not signed");
    write_signed("signing/eve", "sealed");
    check_refused(keys.decryptor, "sealed", "not among the trusted");

    write_signed("signing/ada", "sealed");
    bytes file = contents("sealed");
    /* In the signer, in the data, and in the chunk's signature. */
    const size_t places[] = {250, 5000, file.len - 1};
    for (int i = 0; i < 3; i++) {
        file.data[places[i]] ^= 1;
        write_file("changed", file);
        check_refused(keys.decryptor, "changed", i ? "damaged or cut" : "signature is damaged");
        file.data[places[i]] ^= 1;
    }
    free(identity.data), free(file.data);
    free_pair(keys);
}

void unusable_signing_keys_and_lists(void) {
    pair keys = signing_pair("signing/ada", "signing/ada.pub");
    size_t skipped = 1;

    FAILS(KEY, sealwright_decryptor_add_signers(keys.decryptor, NULL, 0, &skipped));
    CHECK(skipped == 0 && last_error_has("no signer"));
    FAILS(KEY, sealwright_decryptor_add_signers_file(keys.decryptor, "signing/eve", &skipped));
    FAILS(IO, sealwright_decryptor_add_signers_file(keys.decryptor, "", &skipped));
    FAILS(ARGUMENT, sealwright_decryptor_add_signers_file(keys.decryptor, NULL, &skipped));
    FAILS(ARGUMENT, sealwright_decryptor_add_signers_file(keys.decryptor, "signing/eve.pub", NULL));
    FAILS(ARGUMENT, sealwright_decryptor_add_signers_file(NULL, "signing/eve.pub", &skipped));
    FAILS(KEY, sealwright_encryptor_set_signing_key(keys.encryptor, NULL, 0, NULL, NULL));
    FAILS(KEY, sealwright_encryptor_set_signing_key_file(keys.encryptor, "age.identity", NULL, NULL));
    CHECK(last_error_has("age.identity: "));
    FAILS(KEY, sealwright_encryptor_set_signing_key_file(keys.encryptor, "signing/locked", "open barley", NULL));
    CHECK(last_error_has("wrong passphrase"));
    FAILS(ARGUMENT, sealwright_encryptor_set_signing_key_file(NULL, "signing/eve", NULL, NULL));
    FAILS(ARGUMENT, sealwright_encryptor_set_drop_signature(NULL, true));
    bytes secret = contents("signing/eve");
    FAILS(IO, sealwright_encryptor_set_signing_key_file(keys.encryptor, (char *)secret.data, NULL, NULL));
    CHECK(last_error_has("looks like a key") && !last_error_has("BEGIN"));
    OK(sealwright_encrypt_file(keys.encryptor, "long", "sealed", false));
    check_signer(keys.decryptor, "sealed", "ada");

    FAILS(ARGUMENT, sealwright_encrypt_file(keys.encryptor, "long", "signing/ada", true));
    FAILS(ARGUMENT, sealwright_decrypt_file(keys.decryptor, "sealed", "signing/ada.pub", true));
    CHECK(file_has("signing/ada", "PRIVATE KEY") && file_has("signing/ada.pub", "ssh-ed25519"));

    OK(sealwright_encryptor_set_signing_key_file(keys.encryptor, "signing/locked", NULL, NULL));
    FAILS(KEY, sealwright_encrypt_file(keys.encryptor, "long", "sealed", true));
    OK(sealwright_encryptor_set_signing_key_file(keys.encryptor, "signing/locked", "open sesame", NULL));
    OK(sealwright_encrypt_file(keys.encryptor, "long", "sealed", true));
    OK(sealwright_decryptor_add_signers_file(keys.decryptor, "signing/locked.pub", &skipped));
    check_signer(keys.decryptor, "sealed", "locked");
    free(secret.data);
    free_pair(keys);
}

void age_files_and_locks_are_never_signed(void) {
    pair keys = named_pair("age");
    sealwright_keyring *keyring = new_keyring(), *loaded;
    size_t skipped;

    OK(sealwright_encryptor_set_signing_key_file(keys.encryptor, "signing/ada", NULL, NULL));
    OK(sealwright_keyring_save_locked(keyring, keys.encryptor, "locked.keys"));
    OK(sealwright_keyring_load_locked("locked.keys", keys.decryptor, &loaded));
    sealwright_keyring_free(loaded);
    OK(sealwright_decryptor_add_signers_file(keys.decryptor, "signing/ada.pub", &skipped));
    FAILS(REJECTED, sealwright_keyring_load_locked("locked.keys", keys.decryptor, &loaded));

    OK(sealwright_encryptor_set_format(keys.encryptor, SEALWRIGHT_FORMAT_AGE));
    FAILS(ARGUMENT, sealwright_encrypt_file(keys.encryptor, "long", "sealed", false));
    CHECK(last_error_has("cannot be signed"));
    sealwright_keyring_free(keyring);
    free_pair(keys);
}

void rewriting_signed_files(void) {
    pair plain = new_pair(), eve = signing_pair("signing/eve", "signing/eve.pub");
    pair ada = signing_pair("signing/ada", "signing/ada.pub");
    size_t dropped;

    write_signed(NULL, "sealed");
    OK(sealwright_rekey_file(plain.decryptor, ada.encryptor, "sealed", &dropped));
    OK(sealwright_rewrap_file(plain.decryptor, plain.encryptor, "sealed", &dropped));
    OK(sealwright_rewrap_file(ada.decryptor, plain.encryptor, "sealed", &dropped));
    FAILS(ARGUMENT, sealwright_rewrap_file(ada.decryptor, eve.encryptor, "sealed", &dropped));
    FAILS(ARGUMENT, sealwright_rekey_file(ada.decryptor, plain.encryptor, "sealed", &dropped));
    FAILS(ARGUMENT, sealwright_rekey_file(plain.decryptor, eve.encryptor, "sealed", &dropped));
    check_signer(ada.decryptor, "sealed", "ada");

    OK(sealwright_rekey_file(ada.decryptor, eve.encryptor, "sealed", &dropped));
    check_signer(eve.decryptor, "sealed", "eve");

    OK(sealwright_encryptor_set_drop_signature(plain.encryptor, true));
    FAILS(ARGUMENT, sealwright_rewrap_file(eve.decryptor, plain.encryptor, "sealed", &dropped));
    OK(sealwright_rekey_file(eve.decryptor, plain.encryptor, "sealed", &dropped));
    check_signer(plain.decryptor, "sealed", NULL);
    check_refused(eve.decryptor, "sealed", "not signed");
    free_pair(plain), free_pair(ada), free_pair(eve);
}

static pid_t agent;

static void stop_agent(void) {
    if (agent && kill(agent, SIGKILL) == 0)
        waitpid(agent, NULL, 0);
    agent = 0;
}

/* Whoever it asks to confirm says no. */
static void start_agent(void) {
    char *arguments[] = {"ssh-agent", "-D", "-a", SOCKET, NULL};
    CHECK(setenv("SSH_ASKPASS", "false", 1) == 0 && setenv("SSH_ASKPASS_REQUIRE", "force", 1) == 0);
    CHECK(posix_spawnp(&agent, *arguments, NULL, NULL, arguments, environ) == 0 && atexit(stop_agent) == 0);
    /* ssh-add exits with 2 until the agent listens. */
    for (int tries = 0; WEXITSTATUS(system("SSH_AUTH_SOCK=" SOCKET " ssh-add -l")) == 2; tries++)
        CHECK(tries < 300 && usleep(100000) == 0);
}

static sealwright_status sign_through(pair keys, const char *key, const char *socket) {
    OK(sealwright_encryptor_set_signing_key_file(keys.encryptor, key, NULL, socket));
    return sealwright_encrypt_file(keys.encryptor, "long", "sealed", true);
}

void signing_through_an_agent(void) {
    pair keys = signing_pair(NULL, "signing/ada.pub"), rsa = signing_pair(NULL, "signing/rsa.pub");
    CHECK(unsetenv("SSH_AUTH_SOCK") == 0);
    start_agent();
    CHECK(system("export SSH_AUTH_SOCK=" SOCKET "; ssh-add signing/ada signing/rsa && ssh-add -c signing/eve") == 0);

    FAILS(KEY, sign_through(keys, "signing/ada.pub", NULL));
    CHECK(last_error_has("SSH_AUTH_SOCK"));
    FAILS(KEY, sign_through(keys, "signing/p256.pub", SOCKET));
    CHECK(last_error_has("does not hold"));
    FAILS(IO, sign_through(keys, "signing/eve.pub", SOCKET));
    CHECK(last_error_has("refused") && access("sealed", F_OK) != 0);

    OK(sign_through(rsa, "signing/rsa.pub", SOCKET));
    check_signer(rsa.decryptor, "sealed", "rsa");
    CHECK(setenv("SSH_AUTH_SOCK", SOCKET, 1) == 0);
    OK(sign_through(keys, "signing/ada.pub", NULL));

    stop_agent();
    FAILS(IO, sign_through(keys, "signing/ada.pub", NULL));
    CHECK(last_error_has("ssh-agent failed"));
    check_signer(keys.decryptor, "sealed", "ada");
    free_pair(keys), free_pair(rsa);
}
