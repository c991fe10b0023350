//! Names the families of back ends that the target can have.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let var = |name| std::env::var(name).unwrap_or_default();
    let arch = var("CARGO_CFG_TARGET_ARCH");
    // Kernels and firmware are built without vector registers, and get the portable back end.
    let has = |feature| {
        var("CARGO_CFG_TARGET_FEATURE")
            .split(',')
            .any(|f| f == feature)
    };

    // The assembly takes 64-bit pointers, which the x32 ABI lacks.
    let x86 = arch == "x86_64" && has("sse2") && var("CARGO_CFG_TARGET_POINTER_WIDTH") == "64";
    let arm = arch == "aarch64" && has("neon") && var("CARGO_CFG_TARGET_ENDIAN") == "little";
    let emulated = x86 && !var("CARGO_FEATURE__EMULATED_BACKENDS").is_empty();
    for (name, present) in [("x86", x86), ("arm", arm), ("emulated", emulated)] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if present {
            println!("cargo::rustc-cfg={name}");
        }
    }
}
