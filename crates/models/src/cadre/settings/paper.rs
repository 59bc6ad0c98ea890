use hindcause_engine::base::random::MAX_EXACT;
use hindcause_engine::base::settings::Settings;
use hindcause_engine::base::{Error, Result};

/// The number of drivers, and how far back the model looks.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::cadre) struct Orders {
    pub latents: usize,
    #[serde(default)]
    pub lags: usize,
    #[serde(default = "one")]
    pub latent_lags: usize,
}

fn one() -> usize {
    1
}

/// The settings of the `paper` estimator. The defaults of the widths, loss weights and threshold are the paper's.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct PaperSettings {
    /// The width of the flow priors' hidden layers.
    #[setting(name = "width")]
    pub prior_width: usize,
    /// The number of hidden layers in each flow prior.
    #[setting(name = "depth")]
    pub prior_depth: usize,
    /// The width of the encoders and the decoder; by default twice the number of variables, and at least 32.
    #[setting]
    pub coder_width: Option<usize>,
    /// Steps in a batch, each with those before it.
    #[setting]
    pub batch: usize,
    /// Training steps.
    #[setting]
    pub steps: usize,
    /// Adam's learning rate, which decays to zero over the second half.
    #[setting]
    pub rate: f64,
    /// λ₁, the weight of the noise terms' divergence.
    #[setting]
    pub kl_s: f64,
    /// λ₂, the weight of the drivers' divergence.
    #[setting]
    pub kl_z: f64,
    /// α, the weight of the sparsity penalty.
    #[setting]
    pub sparsity: f64,
    /// β, the weight of the acyclicity penalty, reached halfway through training.
    #[setting]
    pub acyclicity: f64,
    /// τ of Eq. A46: the mean size of a Jacobian entry above which it is an edge.
    #[setting]
    pub threshold: f64,
}

impl Default for PaperSettings {
    fn default() -> Self {
        PaperSettings {
            prior_width: 128,
            prior_depth: 3,
            coder_width: None,
            batch: 256,
            steps: 12_000,
            rate: 1e-3,
            kl_s: 4e-3,
            kl_z: 1e-2,
            sparsity: 1e-4,
            acyclicity: 5e-5,
            threshold: 0.15,
        }
    }
}

impl PaperSettings {
    /// The most memory that a step may need, in bytes.
    const MAX_BYTES: f64 = 8e9;

    pub(in crate::cadre) fn coder_width_for(&self, observed: usize) -> usize {
        self.coder_width.unwrap_or(observed.saturating_mul(2).max(32))
    }

    pub(in crate::cadre) fn check(&self, observed: usize, orders: Orders) -> Result<()> {
        let Orders { latents: latent, lags, latent_lags } = orders;
        let hidden = self.coder_width_for(observed);
        let counts = [
            ("the number of variables", observed, 1, usize::MAX),
            ("the number of latents of the paper estimator", latent, 1, observed),
            ("the prior width", self.prior_width, 1, 4096),
            ("the prior depth", self.prior_depth, 0, 16),
            ("the coder width", hidden, observed, usize::MAX),
            ("the batch size", self.batch, 1, 65_536),
            ("the number of steps", self.steps, 1, MAX_EXACT),
        ];
        for (what, value, least, most) in counts {
            Error::require(value >= least, || format!("{what} must be at least {least}, not {value}"))?;
            Error::require(value <= most, || format!("{what} must be at most {most}, not {value}"))?;
        }
        let numbers = [self.rate, self.kl_s, self.kl_z, self.sparsity, self.acyclicity, self.threshold];
        Error::require(numbers.iter().all(|value| value.is_finite() && *value >= 0.0), || {
            "the rate, the loss weights and the threshold must be finite and not negative".into()
        })?;

        let [d, k, hidden, batch, width, depth] =
            [observed, latent, hidden, self.batch, self.prior_width, self.prior_depth].map(|n| n as f64);
        let jacobians = 2.0 * d * d * (hidden + batch * (1.0 + 2.0 * lags as f64));
        let priors = (d + k) * (6.0 * depth * width * width + 2.0 * (latent_lags as f64 + 1.0) * k * batch)
            + (k + 8.0) * 2.0 * depth * width * batch;
        let bytes = 4.0 * (jacobians + priors + 32.0 * hidden * (d + batch));
        Error::require(bytes <= Self::MAX_BYTES, || {
            format!(
                "the paper estimator would need about {:.0} GB for {observed} variables; its limit is {:.0} GB",
                bytes / 1e9,
                Self::MAX_BYTES / 1e9
            )
        })
    }
}
