//! With the feature `cuda`, compiles the kernels into a fatbin that the library embeds.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const HOW_TO_GET_NVCC: &str =
    "The feature `cuda` needs nvcc from CUDA 12 or 13, on the PATH or named by NVCC. To get it without the toolkit:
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

/// nvcc says, for one: "Cuda compilation tools, release 13.0, V13.0.88".
fn major_version(about: &str) -> Option<u32> {
    about.split_once("release ")?.1.split_once('.')?.0.parse().ok()
}

fn compile_kernels() -> Result<(), String> {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-env-changed=NVCC");
    let (nvcc, out) = (
        env::var_os("NVCC").unwrap_or("nvcc".into()),
        PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?),
    );
    let cannot_run = |cause| format!("Cannot run {}: {cause}.\n{HOW_TO_GET_NVCC}", nvcc.display());
    let about = Command::new(&nvcc).arg("--version").output().map_err(cannot_run)?.stdout;
    let version =
        major_version(&String::from_utf8_lossy(&about)).filter(|&version| version >= 12).ok_or(HOW_TO_GET_NVCC)?;
    fs::write(out.join("cuda_version"), version.to_string()).map_err(|cause| cause.to_string())?;
    let run = Command::new(&nvcc)
        .args(["--fatbin", "-O3", "--std=c++17", "--ptxas-options=-v"])
        // The PTX lets later GPUs compile the kernels for themselves.
        .args(["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=[sm_90,compute_90]"])
        .args(["kernels/hindcause.cu", "-o"])
        .arg(out.join("kernels.fatbin"))
        .output()
        .map_err(cannot_run)?;
    if !run.status.success() {
        return Err(format!("nvcc failed:\n{}", String::from_utf8_lossy(&run.stderr)));
    }
    // A test reads each kernel's registers and spills from this.
    fs::write(out.join("ptxas.txt"), run.stderr).map_err(|cause| cause.to_string())
}
