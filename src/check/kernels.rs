//! Times each CUDA kernel, beside cuBLAS where that has a twin.

use super::{Inputs, network, relative_error};
use hindcause_engine::backend::Backend;
use hindcause_engine::backend::cuda::cublas::{Cublas, Timed, least_time};
use hindcause_engine::backend::cuda::{Cuda, Precision};
use hindcause_engine::base::Result;
use hindcause_engine::base::random::Rng;
use hindcause_engine::graph::{Graph, Tensor};
use hindcause_engine::nn::structure::polynomial_acyclicity;
use hindcause_engine::nn::{Activation, Noise};
use std::time::Duration;

/// One piece of work for the GPU.
#[derive(Clone, Copy, Debug)]
pub enum Workload {
    /// Groups, rows, depth and columns.
    Product([usize; 4], Precision),
    /// Groups and size.
    Inverse(usize, usize),
    /// Groups and size: the polynomial and its gradient.
    Acyclicity(usize, usize),
    /// Groups, width and samples: three layers of a leaky network.
    Chain([usize; 3]),
    /// Elements: a run of elementwise operations.
    Map(usize),
    /// Rows and columns, each row summed.
    Sum(usize, usize),
    /// Rows, and the columns that are drawn.
    Gather(usize, usize),
    /// Elements, standard normal.
    Random(usize),
}

/// The time of a workload.
pub struct Timing {
    /// One step that does nothing else, in a run of such steps.
    pub ours: Duration,
    /// Each cuBLAS route: its name, its time, and the relative L2 distance of its result from ours.
    pub peers: Vec<(&'static str, Duration, f64)>,
}

impl Workload {
    /// The sizes that CaDRe's steps have at a batch of 256, or else one tiny workload of each kind.
    pub fn all(tiny: bool) -> Vec<Workload> {
        use Workload::*;
        if tiny {
            let products =
                [Precision::F32, Precision::Tf32, Precision::Bf16].map(|precision| Product([2, 33, 40, 35], precision));
            return [
                &products[..],
                &[
                    Inverse(5, 6),
                    Inverse(2, 33),
                    Acyclicity(32, 5),
                    Chain([2, 16, 40]),
                    Map(999),
                    Sum(3, 99),
                    Gather(5, 64),
                    Random(99),
                ],
            ]
            .concat();
        }
        let sizes =
            [[23, 32, 32, 256], [23, 128, 128, 256], [87, 128, 256, 128], [256, 84, 84, 84], [1, 256, 168, 7056]];
        let products = [Precision::F32, Precision::Tf32, Precision::Bf16]
            .into_iter()
            .flat_map(|precision| sizes.map(|sizes| Product(sizes, precision)));
        let inverses =
            [256, 16_384].into_iter().flat_map(|groups| [3, 6, 10, 20, 32, 84, 128].map(|n| Inverse(groups, n)));
        let inverses = inverses.filter(|inverse| !matches!(inverse, Inverse(257.., 33..)));
        let others = [
            Acyclicity(256, 6),
            Acyclicity(256, 20),
            Acyclicity(256, 84),
            Chain([23, 32, 256]),
            Chain([23, 128, 256]),
            Map(1 << 22),
            Map(1 << 25),
            Sum(1, 1 << 25),
            Sum(4096, 256),
            Gather(84, 256),
            Random(1 << 20),
        ];
        products.chain(inverses).chain(others).collect()
    }

    fn build<'g>(self, inputs: &Inputs<'g>) -> Tensor<'g> {
        match self {
            Workload::Product([groups, rows, depth, columns], _) => {
                inputs.normal([groups, rows, depth]).matmul(inputs.normal([groups, depth, columns]))
            }
            Workload::Inverse(groups, n) => inputs.normal([groups, n, n]).inverse(),
            Workload::Acyclicity(groups, n) => {
                let weights = inputs.normal([groups, n, n]);
                hindcause_engine::autodiff::grad(polynomial_acyclicity(weights * 0.1), &[weights])[0]
            }
            Workload::Chain([groups, width, samples]) => network(inputs, groups, &[width; 4], Activation::Leaky(0.2))
                .apply(inputs.normal([groups, width, samples])),
            Workload::Map(count) => (inputs.normal([1, 1, count]) * inputs.normal([1, 1, count]) + 0.5).tanh(),
            Workload::Sum(rows, columns) => inputs.normal([1, rows, columns]).square().sum_along(2),
            Workload::Gather(rows, columns) => {
                inputs.normal([1, 10_000, rows]).t().gather(inputs.index(columns, 10_000))
            }
            Workload::Random(count) => Noise::new(inputs.graph.number(0.0), Rng::new(0)).normal([1, 1, count]),
        }
    }

    /// It is timed as the mean of `repeats`.
    pub fn time(self, repeats: u32, cublas: Option<&Cublas>) -> Result<Timing> {
        let graph = Graph::new();
        let inputs = Inputs::new(&graph, 0);
        graph.output("result", self.build(&inputs));
        let mut cuda = Cuda::new(
            &graph.finish()?,
            if let Workload::Product(_, precision) = self { precision } else { Precision::F32 },
        )?;
        cuda.run(1)?;
        let wide = |values: Vec<f32>| Vec::from_iter(values.into_iter().map(f64::from));
        let (result, operand) =
            (wide(cuda.read("result")?), |which: usize| cuda.read(&inputs.varying()[which].name().unwrap_or_default()));
        let routes: Vec<(&str, Option<Timed>)> = match (self, cublas) {
            (Workload::Product(sizes, _), Some(cublas)) => {
                vec![("sgemm", Some(cublas.product(&operand(0)?, &operand(1)?, sizes)?))]
            }
            (Workload::Inverse(_, n), Some(cublas)) => {
                let (by_factors, by_matinv) = cublas.inverses(&operand(0)?, n)?;
                vec![("getrf+getri", Some(by_factors)), ("matinv", by_matinv)]
            }
            _ => Vec::new(),
        };
        let peers = routes
            .into_iter()
            .filter_map(|(name, timed)| {
                timed.map(|(values, time)| (name, time, relative_error(&wide(values), &result)))
            })
            .collect();
        Ok(Timing { ours: least_time(repeats, || cuda.run(repeats as usize))?, peers })
    }
}
