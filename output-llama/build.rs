//! Turns on our own kernels where they can be faster than llama.cpp's, which are always optimized.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(kernels)");
    let is_optimized = matches!(var("OPT_LEVEL").as_deref(), Ok("2" | "3"));
    if is_optimized && var("CARGO_CFG_TARGET_ARCH").as_deref() == Ok("x86_64") {
        println!("cargo::rustc-cfg=kernels");
    }
}
