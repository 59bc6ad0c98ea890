//! What can be asked of the simulator.

use crate::MAX_CELLS;
use hindcause_engine::base::settings::{Settings, Value};
use hindcause_engine::base::{Error, Result};

const MAX_ORDER: usize = 12;
/// The drivers' burn-in supplies the steps before the first.
const MAX_DELAY: usize = BURN_IN / 2;

/// Which of the paper's two descriptions of its data to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "kebab-case")]
pub enum Generator {
    /// Eq. 1: the drivers' part and the noise are added
    Main,
    /// Eqs. A42 to A45: they are mixed in layers, and the noise reads the step before
    Appendix,
}

/// How the drivers depend on each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "kebab-case")]
pub enum Regime {
    /// A chain of lagged edges, and none within a step
    Independent,
    /// Every second driver also follows its neighbour at once
    Sparse,
    /// Every pair is joined, both within a step and with a lag
    Dense,
}

/// The shape of the observed variables' noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "kebab-case")]
pub enum Noise {
    /// Normal
    Gaussian,
    /// Bounded
    Uniform,
    /// Exponential tails
    Laplace,
    /// Student's t with 5 degrees of freedom
    Student,
    /// A centred exponential
    Skewed,
}

/// The broken assumptions of the paper's Table A11.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, Value)]
#[serde(rename_all = "kebab-case")]
pub enum Violation {
    /// Contextual variability: the drivers are random walks with uniform steps
    A2,
    /// Latent drift: the drivers act through a linear orthogonal map
    A3,
    /// Generation variability: the drivers shift the noise, and leave its scale alone
    A5,
}

/// What to simulate.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Settings)]
pub struct World {
    /// Observed variables.
    #[setting]
    pub observed: usize,
    /// Hidden drivers.
    #[setting(name = "latents", alias = "latent")]
    pub latent: usize,
    /// Rows.
    pub steps: usize,
    /// Same-step edges for each observed variable.
    #[setting]
    pub edges_per_node: f64,
    /// Lag-1 edges for each observed variable. Above zero, each also follows its own past.
    #[setting]
    pub lagged_per_node: f64,
    /// How strongly the drivers change the scale of the noise; 0 leaves directions unknowable.
    #[setting(default = "1, or 0 for the appendix")]
    pub modulation: f64,
    /// Lays the variables on a grid this many cells wide, with edges only between neighbours and smooth driver patterns.
    pub grid_width: Option<usize>,
    /// Which of the CaDRe paper's equations to follow.
    ///
    /// [`World::appendix`] also has the appendix's noise and drift.
    #[setting]
    pub generator: Generator,
    /// The graph among the drivers.
    #[setting]
    pub regime: Regime,
    /// The lag at which drivers act on each other. Each follows its own past at lag 1.
    #[setting(value = "L")]
    pub latent_order: usize,
    /// The shape of the noise.
    #[setting(default = "gaussian, or uniform for the appendix")]
    pub noise: Noise,
    /// Same-step effects saturate.
    #[setting]
    pub nonlinear: bool,
    /// Same-step weights swing by this share of their mean, once over the series (Eq. A43).
    #[setting(value = "SHARE", default = "0, or 0.5 for the appendix")]
    pub drift: f64,
    /// The drivers change each same-step weight by up to this share.
    #[setting(value = "SHARE")]
    pub weight_modulation: f64,
    /// Each variable responds to the drivers after its own number of steps, from 0 to this.
    #[setting(value = "D")]
    pub delay: usize,
    /// An assumption to break, as in the paper's Table A11.
    #[setting]
    pub violation: Option<Violation>,
    /// The chance that a cell of the data is missing.
    #[setting(value = "SHARE")]
    pub missing: f64,
}

impl Default for World {
    fn default() -> World {
        World {
            observed: 10,
            latent: 3,
            steps: 10_000,
            edges_per_node: 1.0,
            lagged_per_node: 0.0,
            modulation: 1.0,
            grid_width: None,
            generator: Generator::Main,
            regime: Regime::Sparse,
            latent_order: 1,
            noise: Noise::Gaussian,
            nonlinear: false,
            drift: 0.0,
            weight_modulation: 0.0,
            delay: 0,
            violation: None,
            missing: 0.0,
        }
    }
}

impl World {
    /// The defaults that go with a generator.
    pub fn of(generator: Generator) -> World {
        match generator {
            Generator::Main => World::default(),
            Generator::Appendix => World::appendix(),
        }
    }

    /// Eqs. A42 to A45, with their uniform noise of one scale and their drifting weights.
    pub fn appendix() -> World {
        World { generator: Generator::Appendix, noise: Noise::Uniform, modulation: 0.0, drift: 0.5, ..World::default() }
    }

    pub(super) fn check(&self) -> Result<()> {
        Error::require((1..=5000).contains(&self.observed) && self.latent <= 100, || {
            "a world has 1 to 5000 observed variables and at most 100 drivers".into()
        })?;
        Error::require(self.steps >= 3 && self.steps.saturating_mul(self.observed + self.latent) <= MAX_CELLS, || {
            format!("a world has at least 3 steps, and at most {MAX_CELLS} values")
        })?;
        let amounts = [
            ("edges per node", self.edges_per_node),
            ("lagged edges per node", self.lagged_per_node),
            ("the modulation", self.modulation),
            ("the drift", self.drift),
            ("the weight modulation", self.weight_modulation),
        ];
        for (what, value) in amounts {
            Error::require((0.0..=20.0).contains(&value), || format!("{what} must be from 0 to 20, not {value}"))?;
        }
        Error::require((0.0..1.0).contains(&self.missing), || {
            format!("the share of missing cells must be at least 0 and below 1, not {}", self.missing)
        })?;
        Error::require((1..=MAX_ORDER).contains(&self.latent_order), || {
            format!("the latent order must be from 1 to {MAX_ORDER}, not {}", self.latent_order)
        })?;
        Error::require(self.delay <= MAX_DELAY, || {
            format!("the delay must be at most {MAX_DELAY}, not {}", self.delay)
        })?;
        Error::require(self.grid_width != Some(0), || "a grid needs a width".into())?;
        self.check_combination()
    }

    fn check_combination(&self) -> Result<()> {
        let richer_drivers = self.latent_order > 1 || self.regime == Regime::Dense;
        let needs_drivers =
            richer_drivers || self.weight_modulation > 0.0 || self.delay > 0 || self.violation.is_some();
        Error::require(self.latent > 0 || !needs_drivers, || {
            "a dense regime, a latent order, weight modulation, a delay and a violation each need drivers".into()
        })?;
        let conflict = match self.violation {
            Some(Violation::A2) if richer_drivers => {
                "violation a2 has random walks, with no dense regime or higher order"
            }
            Some(Violation::A3 | Violation::A5) if self.generator == Generator::Appendix => {
                "violations a3 and a5 replace the appendix's Eq. A44, so they need the main generator"
            }
            Some(Violation::A3) if self.latent > self.observed => {
                "violation a3 needs at least as many variables as drivers"
            }
            _ => return Ok(()),
        };
        Err(Error::Input(conflict.into()))
    }
}

pub(super) const BURN_IN: usize = 200;
