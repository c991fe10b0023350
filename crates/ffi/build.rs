//! Names the shared library for the dynamic linker.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // `install` uses the same number. Raise both when the binary interface breaks.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libsealwright.so.0");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
