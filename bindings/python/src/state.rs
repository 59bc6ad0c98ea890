//! What an estimator holds: a whole fit, or only a model that was loaded.

use crate::error::refusal;
use hindcause::task::Task;
use hindcause::{Error, Result};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum State<S, F, M> {
    Fitted(Box<Task<S>>, F),
    Loaded(M),
}

impl<S, F, M> State<S, F, M> {
    pub fn fitted(&self) -> Result<(&Task<S>, &F)> {
        match self {
            State::Fitted(task, fit) => Ok((task, fit)),
            State::Loaded(_) => {
                Err(Error::Input("this needs the data of the fit, which a loaded model does not hold".into()))
            }
        }
    }
}

/// For pickling. Unlike JSON this format holds NaN, and unlike postcard it lets fields be absent.
pub fn to_bytes(py: Python, state: &(impl Serialize + Sync)) -> PyResult<Vec<u8>> {
    py.detach(|| rmp_serde::to_vec_named(state)).map_err(|cause| refusal(format!("cannot pickle the fit: {cause}")))
}

pub fn from_bytes<T: DeserializeOwned + Send>(py: Python, bytes: &[u8]) -> PyResult<T> {
    py.detach(|| rmp_serde::from_slice(bytes)).map_err(|cause| {
        refusal(format!("the pickle is damaged, or from another release ({cause}); save() is for keeping a model"))
    })
}
