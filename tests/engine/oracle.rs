//! The paper's loss and gradients against PyTorch, as `benches/python/peer_step.py oracle` writes them.
//! `HINDCAUSE_ORACLES` names a folder of further files to check.

use crate::support::{assert_close, read};
use hindcause::Isa;
use hindcause::autodiff::grad;
use hindcause::backend::{Backend, Cpu, Reference};
use hindcause::base::{Shape, shape};
use hindcause::cadre::paper::{Batch, Forward, PaperSettings};
use hindcause::graph::Graph;
use hindcause::nn::{Array, Parameters, Weights};
use hindcause_engine::plan::Plan;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Every array with its last two axes exchanged, since PyTorch keeps samples in rows.
fn load(path: &Path) -> BTreeMap<String, (Shape, Vec<f64>)> {
    let archive = rawzip::ZipArchive::from_slice(std::fs::read(path).unwrap()).unwrap();
    let array = |entry: rawzip::ZipFileHeaderRecord| {
        let name = entry.file_path().try_normalize().unwrap().as_ref().trim_end_matches(".npy").to_owned();
        let deflated = archive.get_entry(entry.wayfinder()).unwrap().data();
        let file = npyz::NpyFile::new(flate2::bufread::DeflateDecoder::new(deflated)).unwrap();
        let (lengths, strides) = (file.shape().to_vec(), file.strides().to_vec());
        let axes =
            |of: &[u64]| [3, 1, 2].map(|from_end| of.len().checked_sub(from_end).map_or(1, |axis| of[axis] as usize));
        let (shape, strides, values) = (axes(&lengths), axes(&strides), file.into_vec::<f64>().unwrap());
        (
            name,
            (
                shape,
                shape::indices(shape)
                    .map(|i| values[(0..3).map(|axis| i[axis] * strides[axis]).sum::<usize>()])
                    .collect(),
            ),
        )
    };
    archive.entries().map(Result::unwrap).map(array).collect()
}

fn check(path: &Path) {
    let arrays = load(path);
    let names: Vec<&str> = arrays.keys().filter_map(|name| name.strip_prefix("grad.")).collect();
    let rounded = |name: &str| Array {
        shape: arrays[name].0,
        values: arrays[name].1.iter().map(|&value| value as f32).collect(),
    };
    let weights: Weights = names.iter().map(|&name| (name.to_owned(), rounded(name))).collect();

    let graph = Graph::new();
    let parameters = Parameters::new(&graph, &weights);
    let input = |name: &str| graph.variable_from(name, arrays[name].0, arrays[name].1.clone());
    let batch = Batch {
        x_past: input("x_past"),
        x: input("x"),
        noise_z_past: input("noise_z_past"),
        noise_z: input("noise_z"),
        noise_s: input("noise_s"),
    };
    let loss = Forward::new(&parameters, batch).loss(&PaperSettings::default(), graph.number(1.0));
    let used = parameters.used();
    assert_eq!((used.len(), names.len()), (28, 28));
    graph.output("loss", loss);
    for (name, gradient) in names.iter().zip(grad(loss, &used)) {
        graph.output(&format!("grad.{name}"), gradient);
    }
    let program = graph.finish().unwrap();
    let outputs: Vec<_> = arrays.iter().filter(|(name, _)| *name == "loss" || name.starts_with("grad.")).collect();

    let mut reference = Reference::new(&program);
    names.iter().for_each(|&name| reference.write(name, &arrays[name].1).unwrap());
    reference.run(1).unwrap();
    for (name, (_, expected)) in &outputs {
        assert_close(&read(&reference, name), expected, 1e-9, &format!("f64 {} {name}", path.display()));
    }
    for isa in Isa::available() {
        let mut cpu = Cpu::with_plan(Plan::new(&program, Cpu::TILING), isa);
        cpu.run(1).unwrap();
        for (name, (_, expected)) in &outputs {
            let tolerance = (10.0 * arrays[&format!("f32_error.{name}")].1[0]).max(1e-4);
            assert_close(
                &read(&cpu, name),
                expected,
                tolerance,
                &format!("{} {} {name} within {tolerance:.1e}", isa.name(), path.display()),
            );
        }
    }
}

#[test]
fn the_paper_objective_matches_pytorch() {
    let further =
        std::env::var_os("HINDCAUSE_ORACLES").into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    for path in
        [PathBuf::from("tests/fixtures/oracle.npz")].into_iter().chain(further.map(|entry| entry.unwrap().path()))
    {
        check(&path);
    }
}
