//! What a fit says of each setting that it used.

/// A setting, as it was given or chosen.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Choice {
    /// `latents`, `lags`, `latent_lags`, `driver_delay`, the number of `nonlinear_edges` or of `varying_edges`,
    /// `max_distance` in km, the passes of `pooling` on a grid, the `fitted_rows` of a long series, or the `start` that was kept. Where the model
    /// has any: its `correlated_innovations`, `logarithms`, `square_roots`, `trend_degree`, `cycles`, `level_shifts` and `series_levels`.
    #[serde(deserialize_with = "hindcause_engine::base::word::deserialize")]
    pub setting: hindcause_engine::base::word::Word,
    /// What was used.
    pub value: usize,
    /// Why.
    pub reason: String,
}
