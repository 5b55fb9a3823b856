fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has = |name, value| std::env::var(name).is_ok_and(|found| found.split(',').any(|one| one == value));
    let is_glibc = has("CARGO_CFG_TARGET_OS", "linux") && has("CARGO_CFG_TARGET_ENV", "gnu");
    // A hook lives for milliseconds, and at a fixed address it need not first relocate ten thousand pointers.
    if is_glibc && has("PROFILE", "release") && !has("CARGO_CFG_TARGET_FEATURE", "crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
