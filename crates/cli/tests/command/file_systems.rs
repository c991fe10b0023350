//! File systems that lack a call or fail in one, as `strace` plays them, and other writers.

use crate::sandbox::Sandbox;

const WRITERS: [&str; 7] = [
    "keygen -o new",
    "encrypt --new-key newer -o out plain",
    "encrypt -k key --force -o out plain",
    "decrypt -k key -o copy sealed",
    "rotate key",
    "rewrap -k key --to-key key sealed",
    "rekey -k key --to-key key sealed",
];

/// A command under `strace` with these injections.
fn with(injections: &str, arguments: &str) -> String {
    let options: String = (injections.split(' ').map(|it| format!(" --inject={it}"))).collect();
    format!("strace -f -o /dev/null{options} sealwright {arguments}")
}

/// Runs `script` while the command is stopped on its return from the `nth` such call.
fn meanwhile(call: &str, nth: u32, arguments: &str, script: &str) -> String {
    format!(
        r#"trace=$(mktemp)
        strace -f -o $trace --inject={call}:signal=STOP:when={nth} sealwright {arguments} &
        until grep -q 'stopped by SIGSTOP' $trace; do kill -0 $!; sleep 0.01; done
        {script}
        kill -CONT $(awk '/SIGSTOP/ {{ print $1; exit }}' $trace); rm $trace; wait $!"#
    )
}

#[test]
fn a_file_is_synced_under_a_name_before_it_takes_its_place_and_its_directory_after() {
    let sandbox = Sandbox::new();
    for arguments in WRITERS {
        let trace = sandbox.ok(&format!(
            "strace -e fsync,linkat,/^rename -y -o /dev/stdout sealwright {arguments}"
        ));
        let calls: Vec<_> = trace.lines().collect();
        let directory = format!("<{}>)", sandbox.path("").canonicalize().unwrap().display());
        let renames: Vec<_> = (0..calls.len())
            .filter(|&at| calls[at].starts_with("rename"))
            .collect();
        assert!(!renames.is_empty(), "{trace}");
        for at in renames {
            assert!(calls[at - 1].starts_with("fsync"), "{trace}");
            assert!(calls[at + 1].contains(&directory), "{trace}");
        }
    }
}

#[test]
fn every_command_works_with_what_the_file_system_has() {
    for lacks in [
        "linkat:error=EPERM renameat2:error=EINVAL",
        "linkat:error=EOPNOTSUPP renameat2:error=ENOSYS",
        "fchmod,fchown,utimensat:error=EOPNOTSUPP",
        "fchmod,fchown,utimensat:error=EPERM",
        "flistxattr,fgetxattr,fsetxattr,fremovexattr:error=EOPNOTSUPP",
        "flock:error=ENOLCK",
        "flock:error=ENOSYS",
        "flock:error=EINTR:when=1",
        "fsync:error=EINVAL",
    ] {
        let sandbox = Sandbox::new();
        sandbox.ok("chmod 640 key sealed");
        for arguments in WRITERS {
            sandbox.ok(&with(lacks, arguments));
        }
        sandbox.ok(
            "cmp copy plain; sealwright verify -k key out; sealwright verify -k key sealed
                    grep -q SEALWRIGHT-KEY new; ! ls .sealwright-*",
        );
    }
}

#[test]
fn a_name_taken_meanwhile_is_kept_even_without_links() {
    let sandbox = Sandbox::empty();
    let plain = "linkat:error=EPERM --inject=renameat2:error=EINVAL --inject=fsync";
    let output = sandbox.run(&meanwhile(plain, 2, "keygen -o new", "echo theirs > new"));
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert_eq!(
        sandbox.snapshot(),
        [(sandbox.path("new"), Some(b"theirs\n".into()))]
    );
}

#[test]
fn a_change_in_place_is_kept() {
    let overwrite =
        "cp -p key stamp; printf '##' | dd of=key conv=notrunc status=none; touch -r stamp key";
    for change in ["echo '# theirs' >> key", overwrite] {
        for nth in [1, 2] {
            let sandbox = Sandbox::new();
            // So that the change gets another time, however coarse the clock.
            let script = format!("sleep 0.05; {change}; cp key theirs");
            let output = sandbox.run(&meanwhile("fsync", nth, "rotate key", &script));
            assert_eq!(output.status.code(), Some(3), "{output:?}");
            assert!(String::from_utf8_lossy(&output.stderr).contains("changed the file meanwhile"));
            assert_eq!(sandbox.read("key"), sandbox.read("theirs"));
        }
    }
}

#[test]
fn a_write_that_comes_with_the_rename_is_saved() {
    let sandbox = Sandbox::new();
    let script = meanwhile("/^rename", 1, "rotate key 2> said", "echo '# theirs' >&3");
    let output = sandbox.run(&format!("exec 3>> key; {script}"));
    assert_eq!(output.status.code(), Some(3), "{output:?}");
    sandbox.ok("grep 'was replaced.*saved as' said; grep theirs sealwright-conflict-*");
}

#[test]
fn an_input_that_shrinks_is_an_error_and_one_that_grows_gets_a_warning() {
    let encrypt = "encrypt -k key --force -o sealed";
    for input in ["plain", "< plain"] {
        for change in [": > plain", "truncate -s 150000 plain"] {
            let sandbox = Sandbox::new();
            let old = sandbox.read("sealed");
            let output = sandbox.run(&meanwhile(
                "write",
                2,
                &format!("{encrypt} {input}"),
                change,
            ));
            assert_eq!(output.status.code(), Some(3), "{output:?}");
            assert!(String::from_utf8_lossy(&output.stderr).contains("shrank"));
            assert_eq!(sandbox.read("sealed"), old);
        }
    }
    let sandbox = Sandbox::new();
    let grow = "sleep 0.05; echo more >> plain";
    sandbox.ok(&meanwhile(
        "write",
        2,
        &format!("{encrypt} plain 2> said"),
        grow,
    ));
    sandbox.ok("sealwright decrypt -k key sealed | cmp plain; grep 'changed while' said");
}

#[test]
fn files_that_misstate_their_length_are_read_whole() {
    Sandbox::new().ok(
        "for file in /proc/version /sys/devices/system/cpu/online; do
        sealwright encrypt -k key $file | sealwright decrypt -k key | cmp <(cat $file)
    done",
    );
}

#[test]
fn new_readers_leave_a_files_times_and_attributes() {
    let sandbox = Sandbox::new();
    let has_attributes = sandbox
        .run("setfattr -n user.label -v weekly sealed key")
        .status
        .success();
    sandbox.ok("chmod 440 sealed; touch -d '2001-02-03 04:05:06.789' sealed key");
    let describe = || sandbox.ok("stat -c '%a %x %y' sealed; getfattr -d sealed key");
    let before = describe();
    assert_eq!(before.contains("weekly"), has_attributes);
    for arguments in &WRITERS[4..] {
        let said = sandbox.ok(&format!("sealwright {arguments} 2>&1"));
        assert!(!said.contains("Warning"), "{said}");
        assert_eq!(describe(), before);
    }
    // A keyring with a new key has changed, and a backup tool must see that.
    sandbox.ok("[ key -nt sealed ]");
}

#[test]
fn what_a_replacement_cannot_keep_is_named() {
    let sandbox = Sandbox::new();
    sandbox.ok("chmod 644 sealed; touch -d 2001-02-03 sealed; ln sealed link");
    let said = sandbox.ok(&with(
        "fchmod,utimensat:error=EPERM",
        &format!("{} 2>&1", WRITERS[5]),
    ));
    assert!(
        said.contains("could not keep its permissions, time."),
        "{said}"
    );
    assert!(said.contains("other hard links"), "{said}");
}

#[test]
fn without_proc_a_hangup_removes_the_hidden_file() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkfifo pipe");
    let before = sandbox.snapshot();
    // Whatever it could look up there is missing.
    let output = sandbox.run(
        r#"
        hide=(-P /proc/self/status); for n in {3..20}; do hide+=(-P /proc/self/fd/$n); done
        strace -o /dev/null "${hide[@]}" --inject=%file:error=ENOENT \
            sh -c 'echo $$ > pid; exec sealwright encrypt -k key -o out' < pipe 2> /dev/null &
        exec 3> pipe
        until [ -s .sealwright-* ]; do kill -0 $!; sleep 0.01; done
        kill -HUP $(cat pid); rm pid; wait $!"#,
    );
    assert_eq!(output.status.code(), Some(129), "{output:?}");
    assert!(sandbox.snapshot() == before);
}

#[test]
fn a_file_that_cannot_be_renamed_over_is_explained() {
    let sandbox = Sandbox::new();
    for arguments in &WRITERS[4..] {
        sandbox.fails(
            3,
            "mount its directory",
            &with("/^rename:error=EBUSY", arguments),
        );
        sandbox.fails(
            3,
            "its directory must",
            &with("/^rename:error=EACCES", arguments),
        );
    }
}
