//! The CUDA back end without a GPU: the real lowering, driver calls and kernel sources, on an emulated driver.

mod emulator;
mod schedules;

use approx::assert_abs_diff_eq;
use emulator::Order;
use hindcause::backend::cuda::{Cuda, Precision, Schedule};
use hindcause::backend::{Backend, Cpu};
use hindcause::base::random::Distribution;
use hindcause::cadre::paper::{PaperSettings, benchmark_program};
use hindcause::check::{self, Comparison, Inputs, relative_error};
use hindcause::graph::{Graph, Program};
use hindcause::nn::Adam;
use std::process::{Command, Output};

const ORDERS: [Order; 3] = [Order::Forward, Order::Backward, Order::Shuffled];

fn emulated(program: &Program, precision: Precision, order: Order) -> Cuda {
    emulator::start(order);
    Cuda::new(program, precision).unwrap()
}

fn wide(values: Vec<f32>) -> Vec<f64> {
    values.into_iter().map(f64::from).collect()
}

/// Rounding changes nothing else, so the other precisions run in one order, and only if some product is large.
fn assert_matches(comparison: &Comparison) {
    let error = |precision: Precision, order| {
        let error = comparison.error(&mut emulated(&comparison.program, precision, order)).unwrap();
        println!("{} at {:?}, {precision:?}: {error:.1e}", comparison.name, comparison.shape);
        assert_abs_diff_eq!(error, 0.0, epsilon = comparison.tolerance(precision.bits()));
        error
    };
    let kernels = Schedule::new(&comparison.program, Precision::F32).unwrap().kernels();
    // Emulated tensor cores are slow, so the few huge cases run once.
    if kernels.iter().map(|kernel| kernel.flops).sum::<u64>() > 100_000_000 {
        error(Precision::F32, Order::Shuffled);
        return;
    }
    let errors = ORDERS.map(|order| error(Precision::F32, order));
    assert_eq!(errors, [errors[0]; 3], "the order of threads changed the result");
    if kernels.iter().any(|kernel| kernel.extent[1..].iter().all(|&size| size >= 32)) {
        [Precision::Tf32, Precision::Bf16].into_iter().for_each(|precision| _ = error(precision, Order::Shuffled));
    }
}

#[test]
fn every_operation_matches_the_reference_in_every_thread_order() {
    check::operations().for_each(|comparison| assert_matches(&comparison.unwrap()));
}

#[test]
fn random_graphs_match_the_reference() {
    check::compositions(0..40).for_each(|comparison| assert_matches(&comparison.unwrap()));
}

#[test]
fn whole_steps_of_both_estimators_match_the_reference() {
    check::steps(false).unwrap().iter().for_each(assert_matches);
}

#[test]
fn training_follows_the_cpu_with_one_launch_and_no_copy() {
    let program =
        benchmark_program(5, 2, &PaperSettings { prior_width: 16, batch: 40, ..Default::default() }, 0).unwrap();
    let (mut cuda, mut cpu) = (emulated(&program, Precision::F32, Order::Shuffled), Cpu::new(&program));
    let ([launches, copies], start) = (emulator::counts(), wide(cpu.read("decoder.w0").unwrap()));
    cuda.run(10).unwrap();
    assert_eq!(emulator::counts(), [launches + 1, copies]);
    cpu.run(10).unwrap();
    let moved = |values: Vec<f32>| Vec::from_iter(wide(values).iter().zip(&start).map(|(now, start)| now - start));
    assert_abs_diff_eq!(
        relative_error(&moved(cuda.read("decoder.w0").unwrap()), &moved(cpu.read("decoder.w0").unwrap())),
        0.0,
        epsilon = 1e-3
    );
    assert_eq!(cuda.read(Adam::STEP).unwrap(), [10.0]);
}

#[test]
fn random_numbers_are_those_of_the_cpu_bit_for_bit() {
    let graph = Graph::new();
    let draw = |distribution| graph.random(0x0123_4567_89ab_cdef, graph.number(70_001.0), distribution, [2, 3, 1001]);
    graph.output("drawn", draw(Distribution::Unit).concat(0, &[draw(Distribution::Below(16_000_000))]));
    let program = graph.finish().unwrap();
    let (mut cuda, mut cpu) = (emulated(&program, Precision::F32, Order::Backward), Cpu::new(&program));
    cuda.run(1).and(cpu.run(1)).unwrap();
    assert_eq!(cuda.read("drawn").unwrap(), cpu.read("drawn").unwrap());
}

#[test]
fn rounded_products_round_their_operands_and_nothing_else() {
    let graph = Graph::new();
    let inputs = Inputs::new(&graph, 0);
    graph.output("product", inputs.normal([2, 70, 45]).matmul(inputs.normal([2, 45, 33])));
    let program = graph.finish().unwrap();
    let to_bf16: fn(f32) -> f32 = |value| half::bf16::from_f32(value).to_f32();
    let to_tf32: fn(f32) -> f32 = |value| f32::from_bits((value.to_bits() + 0x1000) & !0x1fff);
    for (precision, round, expected) in [(Precision::Bf16, to_bf16, 1e-3..4e-3), (Precision::Tf32, to_tf32, 1e-4..5e-4)]
    {
        let (mut cuda, mut exact, mut rounded) =
            (emulated(&program, precision, Order::Shuffled), Cpu::new(&program), Cpu::new(&program));
        for name in inputs.varying().iter().map(|operand| operand.name().unwrap()) {
            rounded.write(&name, &Vec::from_iter(exact.read(&name).unwrap().into_iter().map(round))).unwrap();
        }
        cuda.run(1).and(exact.run(1)).and(rounded.run(1)).unwrap();
        let error =
            |cpu: &Cpu| relative_error(&wide(cuda.read("product").unwrap()), &wide(cpu.read("product").unwrap()));
        assert!(
            error(&rounded) < 1e-6 && expected.contains(&error(&exact)),
            "{} and {}",
            error(&rounded),
            error(&exact)
        );
    }
}

#[test]
fn a_product_passes_on_what_is_not_finite_in_every_precision() {
    let graph = Graph::new();
    graph.output("product", graph.variable("a", [1, 32, 32]).matmul(Inputs::new(&graph, 0).normal([1, 32, 32])));
    let program = graph.finish().unwrap();
    for precision in [Precision::F32, Precision::Tf32, Precision::Bf16] {
        let (mut cuda, mut a) = (emulated(&program, precision, Order::Forward), vec![1.0; 32 * 32]);
        // The NaN that a GPU makes has all its bits set, so rounding it as a number would wrap it around to zero.
        (a[0], a[32]) = (f32::from_bits(0x7fff_ffff), f32::INFINITY);
        cuda.write("a", &a).and(cuda.run(1)).unwrap();
        let is_finite = Vec::from_iter(cuda.read("product").unwrap().into_iter().map(f32::is_finite));
        assert_eq!(is_finite, Vec::from_iter((0..32 * 32).map(|at| at >= 64)), "{precision:?}");
    }
}

#[test]
fn a_singular_matrix_skips_the_update_at_every_size() {
    for n in [3, 7, 20, 40] {
        let graph = Graph::new();
        let inputs = Inputs::new(&graph, 0);
        let (tall, flat) = (inputs.normal([2, n, n - 1]), inputs.constant([2, n - 1, n]));
        graph.output("log det", tall.matmul(flat).concat(0, &[graph.identity(n) * 2.0]).log_det());
        Adam::default().minimise(tall.matmul(flat).inverse(), &[tall]);
        let mut cuda = emulated(&graph.finish().unwrap(), Precision::F32, Order::Shuffled);
        let before = cuda.read(&tall.name().unwrap()).unwrap();
        cuda.run(2).unwrap();
        let log_dets = cuda.read("log det").unwrap();
        assert!(log_dets[0].is_nan() && log_dets[1].is_nan(), "{n}: {log_dets:?}");
        assert_abs_diff_eq!(log_dets[2], n as f32 * 2f32.ln(), epsilon = 1e-4);
        assert!(cuda.read(Adam::SKIPPED).unwrap() == [2.0] && cuda.read(&tall.name().unwrap()).unwrap() == before);
    }
}

#[test]
fn running_out_of_memory_is_a_clear_error() {
    emulator::start(Order::Forward);
    let refusal = |rows: usize| {
        let graph = Graph::new();
        graph.output("large", graph.variable("x", [1, rows, 1]) * graph.variable("y", [1, 1, 50_000]));
        Cuda::new(&graph.finish().unwrap(), Precision::F32).err().unwrap().to_string()
    };
    assert_eq!(refusal(5000), "the GPU is out of memory: a step needs 1.00 GB");
    assert_eq!(refusal(50_000), "the GPU is out of memory: a step needs 10.00 GB");
}

#[test]
fn no_kernel_spills_registers_on_either_architecture() {
    let report = hindcause_kernels::PTXAS_REPORT;
    assert_eq!(report.matches("Compiling entry function").count(), 2, "{report}");
    for line in report.lines().filter(|line| line.contains("spill")) {
        assert_eq!(line.trim(), "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads", "{report}");
    }
    assert!(report.matches("spill stores").count() >= 2, "{report}");
}

fn hindcause(words: &str, libraries: &std::path::Path) -> (Output, String) {
    let folder = tempfile::tempdir().unwrap();
    let run = |words: &str| {
        Command::new(env!("CARGO_BIN_EXE_hindcause"))
            .args(words.split(' '))
            .env("LD_LIBRARY_PATH", libraries)
            .current_dir(&folder)
            .output()
            .unwrap()
    };
    assert!(run("simulate --out world --observed 4 --steps 60").status.success());
    let output = run(words);
    let text = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    (output, text)
}

#[test]
fn the_program_fits_and_benchmarks_on_the_device() {
    let (output, said) = hindcause(
        "cadre world/data.csv --out out --device cuda --estimator paper --latents 1 --width 8 --batch 32 --steps 5",
        emulator::folder(),
    );
    assert!(output.status.success(), "{said}");
    let (_, said) =
        hindcause("bench step --device cuda --observed 3 --width 8 --batch 16 --seconds 0", emulator::folder());
    assert!(said.contains("\"device\":\"cuda\",\"ms_per_step\":"), "{said}");

    let (output, said) = hindcause("bench gpu --quick", emulator::folder());
    assert!(
        output.status.success() && said.starts_with("Device: CPU emulation") && said.contains("paper step"),
        "{said}"
    );
    // Each cuBLAS route is followed by its time, the ratio, and its distance from our result.
    let words: Vec<&str> = said.split_whitespace().collect();
    let distances: Vec<f64> = words
        .windows(4)
        .filter(|words| ["sgemm", "getrf+getri", "matinv"].contains(&words[0]))
        .map(|words| words[3].parse().unwrap())
        .collect();
    assert!(distances.len() == 6 && distances.iter().all(|&distance| distance < 1e-2), "{said}");
}

#[test]
fn without_a_gpu_auto_uses_the_cpu_and_cuda_says_what_is_missing() {
    let run = |device: &str| {
        let words = ["bench", "step", "--width", "8", "--seconds", "0", "--device", device];
        // The variable hides the GPUs of a machine that has some.
        Command::new(env!("CARGO_BIN_EXE_hindcause")).args(words).env("CUDA_VISIBLE_DEVICES", "").output().unwrap()
    };
    assert!(String::from_utf8(run("auto").stdout).unwrap().contains("\"device\":\"cpu\""));
    let schedules =
        Command::new(env!("CARGO_BIN_EXE_hindcause")).args(["bench", "gpu", "--schedule"]).output().unwrap();
    assert_eq!(String::from_utf8(schedules.stdout).unwrap().lines().filter(|line| line.contains(" 264 ")).count(), 6);
    let refused = run("cuda");
    let said = String::from_utf8(refused.stderr).unwrap();
    assert!(
        refused.status.code() == Some(2)
            && said.starts_with("hindcause: CUDA cannot be used: ")
            && said.contains("driver"),
        "{said}"
    );
}
