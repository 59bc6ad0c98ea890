use super::{CASES, Case, Inputs, composition};
use hindcause_engine::autodiff::vjp;
use hindcause_engine::backend::{Backend, Reference};
use hindcause_engine::base::{Result, Shape, shape};
use hindcause_engine::graph::{Graph, Program};
use hindcause_engine::nn::Adam;
use hindcause_eval::World;
use hindcause_models::cadre::paper::{PaperSettings, well_conditioned_program};
use rayon::prelude::*;
use std::ops::Range;

/// The relative L2 error that f32 may have in one operation, or in its gradients.
pub const OPERATION_TOLERANCE: f64 = 1e-5;
/// The same for the loss, and for all the gradients, of a well-conditioned training step.
pub const STEP_TOLERANCE: f64 = 1e-4;

/// Sizes of 1, on either side of the back ends' tiles, and primes.
const SHAPES: [Shape; 13] = [
    [1, 1, 1],
    [2, 1, 15],
    [1, 5, 16],
    [3, 6, 17],
    [15, 7, 3],
    [16, 8, 4],
    [17, 9, 1],
    [37, 3, 23],
    [33, 26, 5],
    [1, 31, 63],
    [1, 33, 64],
    [2, 25, 65],
    [1, 67, 131],
];
/// Those that only some cases can afford, and that reach further paths.
const LARGE: [(&str, Shape); 18] = [
    ("product", [1, 257, 263]),
    ("product", [140, 90, 9]),
    ("product", [1, 40, 1536]),
    ("product", [100, 63, 130]),
    ("product", [100, 83, 132]),
    ("dense layer", [40, 128, 132]),
    ("gated product", [1, 541, 70]),
    ("dense layer", [1, 13, 257]),
    ("leaky flow", [2, 128, 37]),
    ("leaky flow", [1, 129, 33]),
    ("mean", [1, 3, 40_009]),
    ("sum of rows", [1, 1025, 5]),
    ("exp", [1, 1, 600_001]),
    ("inverse", [9, 32, 1]),
    ("inverse", [3, 84, 1]),
    ("inverse", [1, 128, 1]),
    ("inverse", [2, 163, 1]),
    ("polynomial", [32, 70, 1]),
];

/// A program, and what the reference back end makes of it.
pub struct Comparison {
    /// What it computes.
    pub name: &'static str,
    /// At which sizes.
    pub shape: Shape,
    /// The program.
    pub program: Program,
    steps: usize,
    /// The tolerance when nothing is rounded beyond f32.
    in_f32: f64,
    /// Groups of variables that are compared as one vector each.
    expected: Vec<(Vec<String>, Vec<f64>)>,
}

/// The L2 distance over the length of `expected`. It is infinite if either has a NaN, which so fails any comparison.
pub fn relative_error(found: &[f64], expected: &[f64]) -> f64 {
    let distance: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    let error = (distance / expected.iter().map(|b| b * b).sum::<f64>().max(1e-300)).sqrt();
    if error.is_nan() || found.len() != expected.len() { f64::INFINITY } else { error }
}

fn read_all<B: Backend + ?Sized>(backend: &B, names: &[String]) -> Result<Vec<f64>> {
    Ok(names
        .iter()
        .map(|name| backend.read(name))
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .map(Into::into)
        .collect())
}

impl Comparison {
    fn new(
        name: &'static str,
        shape: Shape,
        program: Program,
        (steps, in_f32): (usize, f64),
        groups: [Vec<String>; 2],
    ) -> Result<Comparison> {
        let mut reference = Reference::new(&program);
        reference.run(1)?;
        let expected = groups
            .into_iter()
            .map(|names| read_all(&reference, &names).map(|values| (names, values)))
            .collect::<Result<_>>()?;
        Ok(Comparison { name, shape, program, steps, in_f32, expected })
    }

    /// The error that a back end may have, if its large products keep so many bits of their operands.
    pub fn tolerance(&self, bits: u32) -> f64 {
        let rounding = 0.5f64.powi(bits as i32);
        // Each is about twice the largest error that was measured, which docs/cuda.md gives.
        let of_products = match self.name {
            // Rounding changes the sign of a few leaky units, and with it their whole gradient.
            "dense layer" | "leaky flow" => 2.0 * rounding.sqrt(),
            // The n-th power has n times the relative error of its base.
            "polynomial" => self.shape[1] as f64 * rounding,
            _ => 3.0 * rounding,
        };
        if bits < f32::MANTISSA_DIGITS { of_products.max(self.in_f32) } else { self.in_f32 }
    }

    /// Runs a fresh back end for the program, and returns its largest relative error.
    pub fn error<B: Backend + ?Sized>(&self, backend: &mut B) -> Result<f64> {
        backend.run(self.steps)?;
        self.expected.iter().try_fold(0.0, |worst, (names, expected)| {
            Ok(relative_error(&read_all(backend, names)?, expected).max(worst))
        })
    }
}

/// Every case at every shape: its value, and the gradients of a random projection of it.
pub fn operations() -> impl Iterator<Item = Result<Comparison>> {
    CASES.iter().flat_map(|&(name, case)| {
        let large = LARGE.iter().filter(move |(wanted, _)| *wanted == name).map(|(_, shape)| shape);
        SHAPES.iter().chain(large).map(move |&shape| operation(name, case, shape, 0, OPERATION_TOLERANCE))
    })
}

/// The same for random graphs, one for each seed.
pub fn compositions(seeds: Range<u64>) -> impl Iterator<Item = Result<Comparison>> {
    seeds.map(|seed| operation("a random graph", composition, [1, 1, 2000], seed, STEP_TOLERANCE))
}

fn operation(name: &'static str, case: Case, shape: Shape, seed: u64, tolerance: f64) -> Result<Comparison> {
    let graph = Graph::new();
    let inputs = Inputs::new(&graph, seed);
    let value = case(&inputs, shape);
    let gradients = vjp(&[(value, inputs.constant(value.shape()))], &inputs.varying());
    let flat: Vec<_> =
        gradients.iter().map(|gradient| gradient.reshape([1, 1, shape::count(gradient.shape())])).collect();
    graph.output("value", value);
    graph.output("gradients", flat[0].concat(2, &flat[1..]));
    // Twice, so that what the first step leaves in memory would show.
    Comparison::new(name, shape, graph.finish()?, (2, tolerance), [vec!["value".into()], vec!["gradients".into()]])
}

/// One whole training step, with its sampling and Adam, for each kind that a fit takes.
/// Shapes are the variables, the width and the batch. `at_full_size` adds sizes that take the reference a minute.
pub fn steps(at_full_size: bool) -> Result<Vec<Comparison>> {
    let mut programs = Vec::new();
    let sizes = [[6, 16, 37], [27, 9, 34], [10, 64, 64], [6, 128, 256], [20, 32, 256], [84, 32, 256]];
    for shape @ [observed, prior_width, batch] in sizes.into_iter().take(if at_full_size { sizes.len() } else { 3 }) {
        programs.push((
            "paper step",
            shape,
            well_conditioned_program(observed, 3, &PaperSettings { prior_width, batch, ..Default::default() })?,
        ));
    }
    let series = World { observed: 9, steps: 300, lagged_per_node: 0.5, ..World::default() }.simulate(0)?.data;
    programs.extend(
        hindcause_models::cadre::structured_steps(&series)?.map(|(name, program)| (name, [9, 32, 256], program)),
    );
    let compare = |(name, shape, program): (_, _, Program)| {
        let means = program
            .variables()
            .iter()
            .map(|variable| variable.name.clone())
            .filter(|name| name.starts_with("adam.mean."))
            .collect();
        Comparison::new(name, shape, program, (1, STEP_TOLERANCE), [vec![Adam::LOSS_SUM.into()], means])
    };
    programs.into_par_iter().map(compare).collect()
}
