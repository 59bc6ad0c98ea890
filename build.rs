//! With the feature `cuda`, compiles the kernels into a fatbin that the library embeds.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const HOW_TO_GET_NVCC: &str =
    "The feature `cuda` needs nvcc from CUDA 13, on the PATH or named by NVCC. To get it without the toolkit:
    pip install --target DIR 'cuda-toolkit[nvcc,cccl,crt,nvvm,cudart]==13.0.2'
    export NVCC=DIR/nvidia/cu13/bin/nvcc";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CUDA").is_some()
        && let Err(message) = compile_kernels()
    {
        message.lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn compile_kernels() -> Result<(), String> {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-env-changed=NVCC");
    let (nvcc, out) = (
        env::var_os("NVCC").unwrap_or("nvcc".into()),
        PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?),
    );
    let run = Command::new(&nvcc)
        .args(["--fatbin", "-O3", "--std=c++17", "--ptxas-options=-v"])
        // The PTX lets later GPUs compile the kernels for themselves.
        .args(["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=[sm_90,compute_90]"])
        .args(["kernels/hindcause.cu", "-o"])
        .arg(out.join("kernels.fatbin"))
        .output()
        .map_err(|cause| format!("Cannot run {}: {cause}.\n{HOW_TO_GET_NVCC}", nvcc.display()))?;
    if !run.status.success() {
        return Err(format!("nvcc failed:\n{}", String::from_utf8_lossy(&run.stderr)));
    }
    // A test reads each kernel's registers and spills from this.
    fs::write(out.join("ptxas.txt"), run.stderr).map_err(|cause| cause.to_string())
}
