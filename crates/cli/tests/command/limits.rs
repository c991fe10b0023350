//! Little memory and few threads.

use crate::passphrases::with_locked_file;

#[test]
fn under_any_limit_on_memory_the_command_works_or_says_why_not() {
    let sandbox = with_locked_file();
    sandbox.ok(
        "truncate -s 12M big; sealwright encrypt -k key -o big.swr big
                sealwright encrypt -k key --armor -o big.txt plain",
    );
    // Below this the program cannot even be loaded and read its arguments.
    let starts = |mib: &u32| sandbox.run(&format!("ulimit -c 0 -v {}; sealwright -V", mib << 10));
    let least = (4..200).find(|mib| starts(mib).status.success()).unwrap() + 1;
    for arguments in [
        "encrypt -k key --threads 64 big",
        "encrypt -k key --threads 8 --armor plain",
        "decrypt -k key --threads 64 big.swr",
        "decrypt -k key big.txt",
        "decrypt --passphrase-env P locked",
    ] {
        let mut codes = Vec::new();
        for more in [0, 1, 2, 3, 4, 6, 10, 20, 64, 70, 130, 140, 280, 420] {
            let limit = (least + more) << 10;
            let output = sandbox.run(&format!(
                "ulimit -c 0 -v {limit}; P=' café ' sealwright {arguments} > /dev/null"
            ));
            let said = String::from_utf8_lossy(&output.stderr);
            let is_explained = output.status.code() == Some(3) && said.contains("memory");
            assert!(
                output.status.success() || is_explained,
                "{arguments}, {limit} KiB: {output:?}"
            );
            codes.push(output.status.code());
        }
        assert_eq!(codes[6..], [Some(0); 8], "{arguments}");
    }
}

#[test]
fn fewer_threads_do_the_work_when_no_more_can_start() {
    let sandbox = with_locked_file();
    // The first thread only waits for signals.
    let refusing = |nth| {
        format!("strace -o /dev/null --inject=clone,clone3:error=EAGAIN:when={nth} sealwright")
    };
    let (third, all) = (refusing("3"), refusing("1+"));
    sandbox.ok(&format!(
        "truncate -s 4M big
         P=secret {third} encrypt --passphrase-env P -k key --threads 8 big | sealwright verify -k key
         {all} encrypt -k key --threads 8 big | sealwright decrypt -k key | cmp big"
    ));
    let verify = format!("P=' café ' {all} verify --passphrase-env P locked");
    sandbox.fails(3, "cannot start a thread", &verify);
}
