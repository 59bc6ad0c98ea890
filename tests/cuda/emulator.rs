//! Builds `kernels/emulator` as stand-ins for libcuda and cuBLAS, and makes this process use them.
#![allow(unsafe_code, reason = "loads a library, and calls it through the C ABI")]

use libloading::Library;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug)]
pub enum Order {
    Forward,
    Backward,
    Shuffled,
}

pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("emulator");
        std::fs::create_dir_all(&folder).unwrap();
        for (source, name, links) in
            [("driver.cpp", "libcuda.so", None), ("blas.cpp", "libcublas.so", Some(folder.join("libcuda.so")))]
        {
            let mut compiler = Command::new("c++");
            // Fortified longjmp refuses to change stacks, and the kernels read one table as several types.
            compiler.args([
                "-std=c++17",
                "-O2",
                "-shared",
                "-fPIC",
                "-U_FORTIFY_SOURCE",
                "-fno-strict-aliasing",
                "-fcf-protection=none",
            ]);
            compiler.args([
                "-Wall",
                "-Wno-unknown-pragmas",
                "-Werror",
                &format!("-Wl,-soname,{name}"),
                &format!("kernels/emulator/{source}"),
            ]);
            assert!(compiler.args(links).arg("-o").arg(folder.join(name)).status().unwrap().success());
        }
        folder
    });
    &FOLDER
}

/// Once this is loaded, asking for `libcuda.so` by name finds it, even where there is a real one.
fn library() -> &'static Library {
    // SAFETY: it was built just now, and runs nothing on loading but its own constructors.
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new(folder().join("libcuda.so")).unwrap() });
    &LIBRARY
}

/// Call before anything else. It sets the order of blocks, warps and lanes for this thread's launches.
pub fn start(order: Order) {
    // SAFETY: that is its signature in driver.cpp.
    unsafe { library().get::<extern "C" fn(i32)>("hc_emulator_order").unwrap()(order as i32) }
}

/// This thread's launches, and its copies to and from the device.
pub fn counts() -> [u64; 2] {
    let mut counts = [0; 2];
    // SAFETY: that is its signature in driver.cpp, and it writes two numbers.
    unsafe { library().get::<extern "C" fn(*mut u64)>("hc_emulator_counts").unwrap()(counts.as_mut_ptr()) };
    counts
}
