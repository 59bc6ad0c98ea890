//! Model files: their description, the shapes of their tensors and their weights. Whatever loads is then used.

use super::mutate::{self, pick};
use super::{fuzz, values};
use crate::shell::Shell;
use hindcause::base::random::Rng;
use hindcause::data::input::Origin;
use hindcause::task::{Saved, Task};
use hindcause::{Result, cadre, forecast};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use std::path::PathBuf;

/// A model file taken apart.
pub struct Parts {
    pub description: Value,
    pub tensors: Vec<(String, Vec<usize>, Vec<u8>)>,
    data: PathBuf,
}

impl Parts {
    pub fn of(fixture: &str) -> Parts {
        let folder = PathBuf::from("tests/fixtures").join(fixture);
        let bytes = std::fs::read(folder.join("model.safetensors")).unwrap();
        let (_, header) = SafeTensors::read_metadata(&bytes).unwrap();
        let description = serde_json::from_str(&header.metadata().as_ref().unwrap()["hindcause"]).unwrap();
        let views = SafeTensors::deserialize(&bytes).unwrap().tensors().into_iter();
        let mut tensors = Vec::from_iter(views.map(|(name, view)| (name, view.shape().to_vec(), view.data().to_vec())));
        tensors.sort();
        Parts { description, tensors, data: folder.join("data.csv") }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let tensors = self.tensors.iter();
        let views =
            tensors.map(|(name, shape, bytes)| (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap()));
        safetensors::serialize(views, Some([("hindcause".into(), self.description.to_string())].into())).unwrap()
    }

    fn damage_tensor(&mut self, rng: &mut Rng) -> String {
        let (at, axis) = (rng.below(self.tensors.len()), rng.below(3));
        let (name, shape, bytes) = &mut self.tensors[at];
        match rng.below(6) {
            0 => return format!("no {}", self.tensors.remove(at).0),
            1 => shape.swap(axis, (axis + 1) % 3),
            2 if !bytes.is_empty() => {
                let (weight, value) =
                    (rng.below(bytes.len() / 4), pick(&[f32::NAN, f32::INFINITY, f32::MAX, 1e20], rng));
                bytes[4 * weight..][..4].copy_from_slice(&value.to_le_bytes());
                return format!("{name} has {value}");
            }
            3 => (shape[axis], shape[(axis + 1) % 3]) = (0, 1 << 30),
            _ => shape[axis] = pick(&[1, 2, shape[axis] / 2, shape[axis] + 1, 2 * shape[axis]], rng).min(200),
        }
        shape[0] = if shape.contains(&(1 << 30)) && !shape.contains(&0) { 0 } else { shape[0] };
        *bytes = bytes.iter().copied().chain(std::iter::repeat(0)).take(4 * shape.iter().product::<usize>()).collect();
        format!("{name} is {shape:?}")
    }

    fn damaged(mut self, rng: &mut Rng) -> (Vec<u8>, Vec<Origin>) {
        for _ in 0..1 + rng.below(5) / 4 {
            let is_tensor = !self.tensors.is_empty() && rng.below(3) == 0;
            let change =
                if is_tensor { self.damage_tensor(rng) } else { mutate::json(&mut self.description["model"], rng) };
            eprintln!("{}: {change}", self.data.display());
        }
        (self.bytes(), Origin::files(&[self.data]))
    }
}

fn assert_finite(what: &str, mut values: impl Iterator<Item = f64>) {
    assert!(values.all(f64::is_finite), "{what} are not finite");
}

fn stream(model: &cadre::Model, rng: &mut Rng) -> Result<()> {
    let mut stream = model.stream_prepared()?;
    for gaps in [0.0, 0.3] {
        let value = |_| if rng.uniform(0.0, 1.0) < gaps { f64::NAN } else { rng.normal() };
        let row = Vec::from_iter(stream.columns().iter().map(value));
        let now = stream.push(&row)?;
        assert_finite("a stream's values", now.drivers.iter().chain(now.weights).copied());
    }
    Ok(())
}

fn apply(shell: &Shell, bytes: &[u8], origins: Vec<Origin>, rng: &mut Rng) -> Result<()> {
    let model = cadre::Model::from_bytes(bytes)?;
    let streamed = stream(&model, rng);
    let task = Task::reusing(model.recipe(), model.columns(), &Default::default(), origins)?;
    let (data, last) = (&task.loaded.data, task.loaded.data.steps() - 1);
    let hidden = model.apply(data)?;
    assert_finite("the drivers", values(&hidden.drivers));
    assert!(!values(&hidden.sources).any(f64::is_infinite), "a noise term is infinite");
    let edges = model.graph_at(data, last)?.edges;
    assert_finite("the weights", edges.iter().flat_map(|edge| [edge.weight, edge.standardised_weight]));
    let claim = task.claim_applied(&shell.0.path().join("out"), &Saved::of(bytes)?, Value::Null, true)?;
    task.write_applied(claim, &model, None).and(streamed)
}

#[test]
fn cadre_models() {
    fuzz(400, |shell, rng| {
        let (bytes, origins) = Parts::of(pick(&["format-3", "format-3-drivers", "format-3-paper"], rng)).damaged(rng);
        apply(shell, &bytes, origins, rng)
    });
}

#[test]
fn forecasters() {
    fuzz(150, |_, rng| {
        let (bytes, origins) = Parts::of("format-3-forecast").damaged(rng);
        let model = forecast::Model::from_bytes(&bytes)?;
        let task = Task::reusing(model.recipe(), model.columns(), &Default::default(), origins)?;
        let forecast::Forecast { mean, lower, upper, warnings, .. } = model.forecast(&task.loaded.data)?;
        if warnings.is_empty() {
            assert_finite("the forecasts", [mean, lower, upper].iter().flat_map(values));
        }
        Ok(())
    });
}
