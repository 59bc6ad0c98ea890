use crate::backend::Device;
use crate::cadre::paper::PaperSettings;
use crate::cadre::{Cadre, Estimator};
use crate::data::table::{Missing, TableOptions};
use crate::eval::World;
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;

/// Hidden drivers and causal graphs from time series
#[derive(Parser)]
#[command(name = "hindcause", version)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The same seed gives the same results
    #[arg(long, global = true, default_value_t = 0, help_heading = "Common options")]
    pub seed: u64,
    /// Threads to use; results do not depend on it [default: one for each core]
    #[arg(long, global = true, value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Common options")]
    pub threads: Option<u16>,
    /// Where to train
    #[arg(long, global = true, value_enum, default_value_t = Device::Auto, help_heading = "Common options")]
    pub device: Device,
    /// Show no progress and no closing summary; warnings still appear
    #[arg(long, global = true, help_heading = "Common options")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Fit a simulated ocean, and say how well its truth was recovered
    Demo(Demo),
    /// Find hidden drivers and causal graphs in a table of time series
    Cadre(Box<Fit>),
    /// Write data whose drivers and graph are known
    Simulate(Simulate),
    /// Compare results with a truth, and print one line of JSON
    Score(Score),
    /// Time the engine
    #[command(subcommand)]
    Bench(Bench),
}

#[derive(Args)]
pub(super) struct Output {
    /// Replace results in the folder that came from another input or other settings
    #[arg(long)]
    pub overwrite: bool,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}

#[derive(Args)]
pub(super) struct Demo {
    /// The folder for the data, its truth and the results
    #[arg(long, value_name = "DIR", default_value = "hindcause-demo")]
    pub out: PathBuf,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub(super) struct Fit {
    /// A CSV or TSV file, plain or gzipped, with one row for each step
    pub data: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// The number of hidden drivers; may be 0 [default: chosen from the data]
    #[arg(long, value_name = "K")]
    latents: Option<usize>,
    /// The longest lag of an edge; may be 0 [default: chosen from the data]
    #[arg(long, value_name = "L")]
    lags: Option<usize>,
    /// How many earlier steps the drivers depend on [default: chosen from the data]
    #[arg(long, value_name = "L")]
    latent_lags: Option<usize>,
    /// How to fit
    #[arg(long, value_enum, default_value_t)]
    pub estimator: Estimator,
    #[command(flatten)]
    pub output: Output,
    /// Use only these variables
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', help_heading = "Input")]
    columns: Vec<String>,
    /// Ignore these columns
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', help_heading = "Input")]
    drop: Vec<String>,
    /// The number that marks a missing value; `none` takes every number at face value
    #[arg(long, value_name = "CODE", default_value = "auto", value_parser = missing, allow_hyphen_values = true, help_heading = "Input")]
    missing: Missing,
    #[command(flatten, next_help_heading = "The paper estimator")]
    paper: Paper,
}

#[derive(Args)]
struct Paper {
    /// Training steps
    #[arg(long, default_value_t = PaperSettings::default().steps)]
    steps: usize,
    /// The width of the flow priors
    #[arg(long, default_value_t = PaperSettings::default().prior_width)]
    width: usize,
    /// The hidden layers of the flow priors
    #[arg(long, default_value_t = PaperSettings::default().prior_depth)]
    depth: usize,
    /// The width of the encoders and the decoder [default: twice the variables, at least 32]
    #[arg(long)]
    coder_width: Option<usize>,
    /// Pairs of steps in a batch
    #[arg(long, default_value_t = PaperSettings::default().batch)]
    batch: usize,
    /// The learning rate
    #[arg(long, default_value_t = PaperSettings::default().rate)]
    rate: f64,
    /// The weight of the noise terms' divergence
    #[arg(long, default_value_t = PaperSettings::default().kl_s)]
    kl_s: f64,
    /// The weight of the drivers' divergence
    #[arg(long, default_value_t = PaperSettings::default().kl_z)]
    kl_z: f64,
    /// The weight of the sparsity penalty
    #[arg(long, default_value_t = PaperSettings::default().sparsity)]
    sparsity: f64,
    /// The weight of the acyclicity penalty
    #[arg(long, default_value_t = PaperSettings::default().acyclicity)]
    acyclicity: f64,
    /// The mean size of a Jacobian entry above which it is an edge
    #[arg(long, default_value_t = PaperSettings::default().threshold)]
    threshold: f64,
}

fn missing(word: &str) -> Result<Missing, &'static str> {
    match word {
        "auto" => Ok(Missing::Auto),
        "none" => Ok(Missing::None),
        _ => word
            .parse()
            .ok()
            .filter(|code: &f64| code.is_finite())
            .map(Missing::Code)
            .ok_or("expected a number, auto or none"),
    }
}

impl Fit {
    pub fn table_options(&self) -> TableOptions {
        TableOptions { columns: self.columns.clone(), drop: self.drop.clone(), missing: self.missing }
    }

    pub fn settings(&self, common: Cadre) -> Cadre {
        let Paper {
            steps,
            width: prior_width,
            depth: prior_depth,
            coder_width,
            batch,
            rate,
            kl_s,
            kl_z,
            sparsity,
            acyclicity,
            threshold,
        } = self.paper;
        let paper = PaperSettings {
            steps,
            prior_width,
            prior_depth,
            coder_width,
            batch,
            rate,
            kl_s,
            kl_z,
            sparsity,
            acyclicity,
            threshold,
        };
        Cadre {
            estimator: self.estimator,
            latents: self.latents,
            lags: self.lags,
            latent_lags: self.latent_lags,
            paper,
            ..common
        }
    }
}

#[derive(Args)]
pub(super) struct Simulate {
    /// The folder for data.csv and the truth
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Observed variables
    #[arg(long, default_value_t = World::default().observed)]
    observed: usize,
    /// Hidden drivers
    #[arg(long, alias = "latent", default_value_t = World::default().latent)]
    latents: usize,
    /// Rows
    #[arg(long, default_value_t = World::default().steps)]
    steps: usize,
    /// Same-step edges for each variable
    #[arg(long, default_value_t = World::default().edges_per_node)]
    edges_per_node: f64,
    /// Lag-1 edges for each variable; above 0, each also follows its own past
    #[arg(long, default_value_t = World::default().lagged_per_node)]
    lagged_per_node: f64,
    /// How strongly the drivers change the scale of the noise
    #[arg(long, default_value_t = World::default().modulation)]
    modulation: f64,
    /// Replace results in the folder that came from other settings
    #[arg(long)]
    pub overwrite: bool,
}

impl Simulate {
    pub fn world(&self) -> World {
        let Simulate { observed, latents: latent, steps, edges_per_node, lagged_per_node, modulation, .. } = *self;
        World { observed, latent, steps, edges_per_node, lagged_per_node, modulation, grid_width: None }
    }
}

#[derive(Args)]
pub(super) struct Score {
    /// A folder that `cadre` wrote
    pub results: PathBuf,
    /// A folder that `simulate` wrote, or a CSV file with the columns cause, effect and optionally lag
    #[arg(long)]
    pub truth: PathBuf,
}

#[derive(Subcommand)]
pub(super) enum Bench {
    /// Time a whole f32 training step of the paper estimator, and print one line of JSON
    Step(Step),
    /// Check the CUDA kernels against the reference, then time each beside cuBLAS
    Gpu {
        /// A few tiny cases only, as for a run under compute-sanitizer
        #[arg(long)]
        quick: bool,
    },
}

#[derive(Args)]
pub(super) struct Step {
    /// Observed variables
    #[arg(long, default_value_t = 6)]
    pub observed: usize,
    /// Hidden drivers
    #[arg(long, alias = "latents", default_value_t = 3)]
    pub latent: usize,
    /// The width of the flow priors
    #[arg(long, default_value_t = PaperSettings::default().prior_width)]
    pub width: usize,
    /// Pairs of steps in a batch
    #[arg(long, default_value_t = PaperSettings::default().batch)]
    pub batch: usize,
    /// About how long to measure for
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u64).range(0..=600))]
    pub seconds: u64,
}
