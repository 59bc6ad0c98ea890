//! Derivatives, as new nodes of the same graph. They can be differentiated again, to any order.
//!
//! Derivatives are taken at variables, or at the result of [`Tensor::watch`].

use crate::graph::{Binary, Op, Tensor, Unary};

/// The gradient of the sum of `output` in each of `points`.
pub fn grad<'g>(output: Tensor<'g>, points: &[Tensor<'g>]) -> Vec<Tensor<'g>> {
    vjp(&[(output, output.graph().number(1.0))], points)
}

/// Reverse mode: the gradient of `Σ output ∘ weight` over the pairs, with the weights held fixed, in each of `points`.
pub fn vjp<'g>(pairs: &[(Tensor<'g>, Tensor<'g>)], points: &[Tensor<'g>]) -> Vec<Tensor<'g>> {
    let Some(graph) = points.first().map(|point| point.graph()) else { return Vec::new() };
    let ids: Vec<usize> =
        points.iter().chain(pairs.iter().map(|(output, _)| output)).map(|&tensor| graph.own(tensor)).collect();
    let (point_ids, output_ids) = ids.split_at(points.len());
    let end = ids.iter().max().map_or(0, |last| last + 1);

    let mut varies = vec![false; end];
    for &id in point_ids {
        // Simplification may route around any other node, which would lose its derivative without a sign.
        if !matches!(graph.tensor(id).op(), Op::Variable(_) | Op::Watch(_)) {
            graph.fail("derivatives are taken at a variable, or at the result of `watch`".into());
        }
        varies[id] = true;
    }
    for id in 0..end {
        let node = graph.tensor(id);
        varies[id] |= node
            .inputs()
            .iter()
            .enumerate()
            .any(|(which, input)| varies[input.id()] && passes_derivative(node.op(), which));
    }

    let mut totals: Vec<Option<Tensor>> = vec![None; end];
    let add = |total: &mut Option<Tensor<'g>>, part| *total = Some(total.map_or(part, |total| total + part));
    for (&id, (output, weight)) in output_ids.iter().zip(pairs) {
        add(&mut totals[id], weight.broadcast(output.shape()));
    }
    for id in (0..end).rev() {
        let (node, Some(upstream)) = (graph.tensor(id), totals[id]) else { continue };
        for (which, input) in node.inputs().into_iter().enumerate() {
            if varies[input.id()] && passes_derivative(node.op(), which) {
                add(&mut totals[input.id()], pull_back(node, which, upstream).sum_to(input.shape()));
            }
        }
    }
    point_ids.iter().map(|&id| totals[id].unwrap_or_else(|| graph.fill(0.0, graph.tensor(id).shape()))).collect()
}

/// Forward mode: how `output` changes when each point moves along its tangent.
///
/// The reverse pass is linear in its weight, so reversing it once more gives the forward pass. The weight
/// drops out, and each rule needs writing only once.
pub fn jvp<'g>(output: Tensor<'g>, pairs: &[(Tensor<'g>, Tensor<'g>)]) -> Tensor<'g> {
    let weight = output.graph().fill(0.0, output.shape()).watch();
    let (points, tangents): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let pulled_back: Vec<_> = vjp(&[(output, weight)], &points).into_iter().zip(tangents).collect();
    vjp(&pulled_back, &[weight])[0]
}

/// The Jacobian at every sample of a function that treats its columns apart.
///
/// `point` is `[1, inputs, samples]`, `output` is `[1, outputs, samples]`, and the result `[samples, outputs, inputs]`.
/// It takes one pass for each input or for each output, whichever are fewer.
pub fn jacobian<'g>(output: Tensor<'g>, point: Tensor<'g>) -> Tensor<'g> {
    let graph = output.graph();
    let ([1, outputs, samples], [1, inputs, _]) = (output.shape(), point.shape()) else {
        return graph.fail("a Jacobian needs tensors of one group".into());
    };
    let unit = |n: usize, i: usize| graph.identity(n).columns(i..i + 1).broadcast([1, n, samples]);
    let stack = |passes: Vec<Tensor<'g>>| passes[0].concat(0, &passes[1..]);
    if inputs <= outputs {
        stack((0..inputs).map(|i| jvp(output, &[(point, unit(inputs, i))])).collect()).permute([2, 1, 0])
    } else {
        stack((0..outputs).map(|i| vjp(&[(output, unit(outputs, i))], &[point])[0]).collect()).permute([2, 0, 1])
    }
}

fn passes_derivative(op: Op, input: usize) -> bool {
    match op {
        Op::Detach | Op::Random { .. } | Op::Unary(Unary::Sign | Unary::IsFinite) => false,
        Op::Binary(Binary::Gate(_)) | Op::Gather | Op::ScatterAdd | Op::LogDet => input == 0,
        Op::Select => input > 0,
        Op::WithGradient => input == 1,
        _ => true,
    }
}

/// The gradient in one input of `node`, given the gradient in its result. The caller sums over broadcast axes.
fn pull_back<'g>(node: Tensor<'g>, which: usize, upstream: Tensor<'g>) -> Tensor<'g> {
    let inputs = node.inputs();
    let (input, zero) = (inputs[which], node.graph().number(0.0));
    match node.op() {
        Op::Unary(Unary::Exp) => upstream * node,
        Op::Unary(Unary::Ln) => upstream / input,
        Op::Unary(Unary::Tanh) => upstream * (1.0 - node.square()),
        Op::Unary(Unary::Sqrt) => upstream * 0.5 / node,
        Op::Unary(Unary::Abs) => upstream * input.unary(Unary::Sign),
        Op::Unary(Unary::CosTurns) => upstream * std::f64::consts::TAU * (input + 0.25).unary(Unary::CosTurns),
        Op::Binary(Binary::Mul) => upstream * inputs[1 - which],
        Op::Binary(Binary::Sub) if which == 1 => -upstream,
        Op::Binary(Binary::Div) if which == 0 => upstream / inputs[1],
        Op::Binary(Binary::Div) => -(upstream / input) * node,
        Op::Binary(Binary::Add | Binary::Sub) | Op::Broadcast | Op::Watch(_) => upstream,
        Op::Binary(Binary::Gate(slope)) => {
            // A leaky ReLU keeps its input's sign. Reading it from the result means that the input is never stored.
            let keeps_sign = inputs[1].id() == input.id() && slope.get() >= 0.0;
            upstream.gate(if keeps_sign { node } else { inputs[1] }, slope.get())
        }
        Op::Select if which == 1 => inputs[0].select(upstream, zero),
        Op::Select => inputs[0].select(zero, upstream),
        Op::Permute(axes) => {
            upstream.permute(std::array::from_fn(|axis| axes.iter().position(|&from| from == axis).unwrap_or(axis)))
        }
        Op::Slice { axis, start } => upstream.pad(axis, start, input.shape()[axis] - start - node.shape()[axis]),
        Op::Reshape => upstream.reshape(input.shape()),
        Op::Concat(axis) => {
            let start = inputs[..which].iter().map(|part| part.shape()[axis]).sum();
            upstream.slice(axis, start..start + input.shape()[axis])
        }
        Op::Sum => upstream.broadcast(input.shape()),
        Op::MatMul => {
            let (a, b) = if which == 0 { (upstream, inputs[1].t()) } else { (inputs[0].t(), upstream) };
            // For a transposed operand, produce the gradient in the layout of what was transposed.
            if input.op() == Op::Permute([0, 2, 1]) { b.t().matmul(a.t()).t() } else { a.matmul(b) }
        }
        Op::Gather => upstream.scatter_add(inputs[1], input.shape()[2]),
        Op::ScatterAdd => upstream.gather(inputs[1]),
        Op::Inverse => -node.t().matmul(upstream.matmul(node.t())),
        Op::LogDet => upstream * inputs[1].t(),
        Op::WithGradient => upstream * inputs[2],
        Op::Variable(_) | Op::Fill(_) | Op::Detach | Op::Random { .. } | Op::Unary(Unary::Sign | Unary::IsFinite) => {
            unreachable!("no derivative passes through {:?}", node.op())
        }
    }
}
