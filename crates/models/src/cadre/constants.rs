//! The constants that decide what the default estimator finds, each with its reason.
//!
//! Those that define a stored model's form, and mere numerical tolerances, stand beside the code that uses them.

// The rows that a fit learns from.

/// A fit learns from at most this many rows. More would cost time and memory, and hardly change an edge.
pub const MAX_FITTED_STEPS: usize = 50_000;
/// A stretch of a long series has at least `STRETCH[0]` rows, and `STRETCH[1]` for each lag, since the lags use up its
/// first rows.
pub const STRETCH: [usize; 2] = [500, 20];
/// A value is a gross outlier, called wild, beyond this many standard deviations from the median. Even Student's t with
/// 3 degrees of freedom gets there only once in 500 draws.
pub const WILD: f64 = 8.0;
/// If a variable repeats its last value in less than this share of the rows, a row that repeats it is taken for a stuck
/// sensor.
pub const RARELY: f64 = 0.01;
/// If more than this share of the rows seem faulty, that is how the series behaves, and they stay.
pub const MOST_FAULTY: f64 = 0.25;
/// Medians are taken of about this many values, which is precise enough to find wild ones.
pub const MEDIAN_SAMPLE: usize = 2000;
/// A variable has ties if this share of its values repeat the one before.
pub const TIED: f64 = 0.1;
/// The dense model from which gaps are first drawn is refitted this often, to remove the influence of the straight
/// lines with which they were first filled.
pub const GAP_REFITS: usize = 5;
/// The passes over the gaps under each model, since neighbouring gaps depend on each other.
pub const GAP_SWEEPS: usize = 3;
/// Drivers and gaps are estimated from each other this many times.
pub const GAP_ROUNDS: usize = 4;

// Transforms.

/// With a smaller standard deviation, as a share of the mean, either transform is nearly a straight line.
pub const LEAST_SPREAD: f64 = 0.2;
/// A transform must leave less than this share of the skewness. A two-valued variable keeps all of it.
pub const SKEW_LEFT: f64 = 0.99;
/// A square root also stabilises the variance of counts and amounts, so it is taken unless it leaves this many times
/// more of the variance unexplained, as it does in a sum of counts.
pub const ROOT_TOLERANCE: f64 = 2.0;
/// Transforms are chosen on at most this many rows, which bounds the cost.
pub const TRANSFORM_ROWS: usize = 4000;
/// Among more variables than this, each one's transform is judged by its own values alone, which bounds the cost.
pub const TRANSFORM_VARIABLES: usize = 100;
/// The most predictors by which a transform is judged. The first few explain nearly all that can be.
pub const TRANSFORM_PREDICTORS: usize = 8;
/// Those predictors come from up to this many steps before. For a square root they also come from as many after.
pub const TRANSFORM_REACH: usize = 2;

// Trends, cycles and shifts.

/// The order of the autoregressions in which terms are tested. The spectrum allows for any longer memory.
pub const AUTOREGRESSION_ORDER: usize = 3;
/// The chance that a series gets a trend, a cycle, a shift or a long lag that it does not have.
pub const FALSE_ALARM: f64 = 0.01;
/// All terms together have at most this many regressors, which bounds the cost.
pub const MOST_REGRESSORS: usize = 60;
/// The rows that each regressor needs, so that the terms cannot absorb much of a short series.
pub const ROWS_PER_REGRESSOR: usize = 8;
/// A period that is not of the calendar must fit this often into the series, or it could be a chance swing of a
/// persistent series.
pub const FEWEST_REPEATS: f64 = 3.0;
/// This many of the highest spectral peaks are tested in each round of the selection.
pub const PEAKS: usize = 2;
/// The terms are chosen on about this many values: of a larger table, on evenly spaced columns.
pub const SAMPLED_VALUES: usize = 1 << 20;
/// A column of which the terms leave less than this share of the variance is a clock. It stays as it is, since nothing
/// but rounding would be left of it.
pub const CLOCK: f64 = 1e-8;
/// The spectrum around a frequency is judged from so many independent frequencies on either side.
pub const SPECTRAL_NEIGHBOURS: usize = 12;

// How far the choices go when they are left to the data.

/// The most drivers. Each number costs several linear fits, and a warning says when the choice ends here.
pub const MAX_CHOSEN_LATENTS: usize = 10;
/// The drivers' longest lag. Two lags are enough for an oscillation.
pub const MAX_CHOSEN_LATENT_LAGS: usize = 2;
/// The longest delay of the drivers. The state of the smoother grows with it.
pub const MAX_CHOSEN_DELAY: usize = 3;
/// The lags that are always tried. Longer ones are only if the noise hints at them.
pub const FIRST_LAGS: usize = 3;
/// A series needs this many rows for each lag that is always tried, since more candidate lags raise the penalty of
/// every edge.
pub const ROWS_PER_FIRST_LAG: usize = 30;
/// Signs of a longer lag are sought up to this one at least, which covers a year of monthly data.
pub const SCREENED_LAGS: usize = 12;
/// Beyond that, they are sought while the variables at all lags have fewer values than this, which bounds the cost.
pub const SCREENED_VALUES: usize = 5_000_000;
/// The most columns at all lags. Their second moments grow with the square of this.
pub const MAX_CHOSEN_COLUMNS: usize = 1500;
/// A noise term hints at a long lag if it explains this share of another's variance. Long lags slow every stage.
pub const LONG_LAG_EFFECT: f64 = 0.02;
/// The rows beyond the number of columns that it takes to see a dependency among them.
pub const SPARE_ROWS: usize = 10;
/// Eigenvalues of the correlation matrix below this are rounding: a column is then explained to 0.3% of its deviation.
pub const NEGLIGIBLE: f64 = 1e-5;
/// The cells on a shortlist, and the longest lag at which they are screened.
pub const SHORTLISTED_CELLS: usize = 24;
/// Those cells are picked by their correlations at up to this lag.
pub const SHORTLIST_LAGS: usize = 3;

// The linear fits.

/// More drivers are tried until this many in a row have not raised the score.
pub const PATIENCE: usize = 3;
/// The log likelihood that one more lag of the drivers must add, for each step and driver.
pub const MIN_LAG_GAIN: f64 = 0.01;
/// A driver whose past explains this share of its variance may be just an earlier value of another.
pub const PREDICTABLE: f64 = 0.9;
/// The iterations before the first search, where drivers start beside every possible edge and so learn slowly.
pub const SATURATED_ITERATIONS: usize = 20;
/// The iterations between searches. A search costs more than an iteration.
pub const ITERATIONS_PER_SEARCH: usize = 5;
/// The most searches in one linear fit, which bounds its time.
pub const MAX_SEARCHES: usize = 12;

// What a term must gain.

/// The share of a variable's unexplained variance that a term must explain, however long the series. Below it, small
/// faults of the model would pass for edges.
pub const MIN_EFFECT: f64 = 0.01;
/// The log odds by which an effect must beat shared noise, where the two can be told apart: twenty to one.
pub const ODDS_FOR_AN_ARROW: f64 = 3.0;
/// The prior log odds that a lagged effect follows its cause's value and not only its innovation: a hundred to one.
pub const ODDS_FOR_A_VALUE: f64 = 4.6;
/// The prior log odds that a column of categories, such as a region or a treatment, is a cause and not an effect.
pub const ODDS_FOR_A_CATEGORY: f64 = 3.0;
/// The log likelihood by which a collider must beat its absence: odds of twenty to one.
pub const CLEAR_COLLIDER: f64 = 3.0;
/// A lagged parent counts as a real effect, and not as a cancelling term, if it keeps this share of its weight without
/// the other lagged parents.
pub const BORNE_OUT: f64 = 0.4;
/// A series is divided into this many periods, to see whether an edge or a driver holds throughout.
pub const PERIODS: usize = 20;
/// With fewer rows in each period, the slopes within them would be mere noise.
pub const ROWS_PER_PERIOD: usize = 10;
/// The variance of a slope between periods is divided by this. With 20 periods, chance alone exceeds this factor once
/// in 14 times.
pub const CHANCE_FACTOR: f64 = 1.5;
/// An equation needs this many rows for each weight. With fewer, further weights overcome their penalty by fitting
/// noise.
pub const ROWS_PER_WEIGHT: usize = 5;
/// About how many parameters the networks can fit to noise, for each variable and driver.
pub const NETWORK_FREEDOM: f64 = 10.0;
/// The further penalty of a driver, in log likelihood per step. Even a spurious driver gains a little, by giving the
/// networks more capacity.
pub const SPARE_NETWORK: f64 = 0.08;
/// The log odds for an edge are multiplied by this before they are reported, since no model is quite right. On simulated
/// series that break the model in many ways, the plain odds were about the square of the true ones.
pub const TEMPERING: f64 = 0.5;

// The noise, as a search sees it.

/// The most clusters of the drivers' values that have a noise variance each. The cost of a search grows with them.
pub const MAX_REGIMES: usize = 12;
/// The steps that a regime should have, on average, for its variances to mean something.
pub const STEPS_PER_REGIME: usize = 80;
/// A period with a noise scale of its own has at least this many steps, for that scale to mean something.
pub const SCALE_PERIOD: usize = 30;
/// The most such periods. Each is labelled by a byte.
pub const MAX_SCALE_PERIODS: usize = 100;
/// The bands of the predicted value that may have a noise scale each.
pub const LEVELS: usize = 12;
/// No period or band is taken to have less than this share of the mean variance, so that no few rows decide a fit.
pub const MIN_SHARE: f64 = 0.05;
/// Scales for periods or levels are used if they gain, in log likelihood, `SCALE_PENALTY[0]` for each scale and
/// `SCALE_PENALTY[1]` for each row.
pub const SCALE_PENALTY: [f64; 2] = [3.0, 0.02];

// The search.

/// The most parents of a variable. Its candidates must fit the bits of one integer.
pub const MAX_PARENTS: usize = 16;
/// The most nonlinear or varying terms of one equation, for the same reason.
pub const MAX_BASIS_TERMS: usize = 12;
/// The most new such terms that one search offers to an equation. The next search can offer more.
pub const MAX_NEW_BASIS_TERMS: usize = 6;
/// A basis term is offered to the search if its score test predicts this share of its penalty as gain. The test
/// underrates the gain, since it holds the other weights fixed.
pub const PROMISE: f64 = 0.3;
/// Interactions of all pairs are screened for up to this many variables. With more, they would outnumber all other
/// basis terms.
pub const MOST_PAIRED: usize = 40;
/// So many of a variable's closest correlates are candidates, whatever forward selection finds.
pub const CORRELATES: usize = 8;
/// If a variable has more than `WIDE[0]` possible parents, they are screened first. A marginal and a conditional test
/// each keep `WIDE[1]`.
pub const WIDE: [usize; 2] = [1000, 128];
/// The order search ends after this many perturbations in a row without a gain, or two for each variable if that is
/// more.
pub const MIN_PATIENCE: usize = 100;
/// A perturbation counts as a gain if it adds this much log likelihood.
pub const WORTHWHILE: f64 = 1.0;
/// The penalties depend on the graph, so a search is repeated with new ones, at most this often.
pub const MAX_PENALTY_UPDATES: usize = 2;

// Training.

/// Adam's learning rate, for inputs and weights that are scaled to about 1.
pub const RATE: f64 = 0.007;
/// A batch has this many windows of the series.
pub const WINDOWS: usize = 16;
/// The steps of a window that count. Longer windows waste less on their margins, but make a batch less varied.
pub const WINDOW_LENGTH: usize = 16;
/// The noise, in residual deviations, that is added to a variable with tied values. Its density is otherwise unbounded,
/// and a driver would gain more from copying that variable than from anything that the variables share.
pub const JITTER: f64 = 0.5;
/// Training and searching alternate until two searches in a row agree, within these bounds.
pub const ROUNDS: std::ops::RangeInclusive<usize> = 3..=6;
/// With this many variables for each driver, the drivers hardly depend on the graph, and the first agreement is enough.
pub const PINNING: usize = 6;
/// The edges' weights are trained with the networks for up to this many variables. More pin the drivers down anyway,
/// and the cost is cubic.
pub const MAX_RELAXED_VARIABLES: usize = 64;
/// Weights at longer lags stay as the search left them, since each lag costs as much as all same-step weights.
pub const MAX_RELAXED_LAG: usize = 3;
/// The weight of the penalty on cycles among those edges. It can be light, since the search that follows allows none.
pub const RELAXED_ACYCLICITY: f64 = 0.3;
/// The drivers' axes are fitted from this many starts, since that fit has local optima.
pub const AXES_ATTEMPTS: usize = 6;
/// The steps in a batch of that fit.
pub const AXES_BATCH: usize = 256;
/// The weight of its penalty on cycles among the drivers.
pub const AXES_ACYCLICITY: f64 = 3.0;
/// The smooth count of dependencies gives 0.5 to a slope of this size, in units of noise.
pub const HALF_COUNT: f64 = 0.03;
/// What a same-step edge adds to that count. It is more than 1, so that a tie goes to the lagged edge, whose direction
/// is certain.
pub const SAME_STEP_COUNT: f64 = 1.1;

// Proposals of other models.

/// With fewer steps, the networks fit too much noise for scores to be compared.
pub const MIN_STEPS_TO_COMPARE: usize = 1000;
/// The most rounds of proposals, which bounds the time of a fit.
pub const MAX_ROUNDS: usize = 6;
/// One more driver is proposed if its linear score is within this of the present number's, divided by the variables (at
/// least 10). With few variables, the linear model can hardly tell a driver from some edges.
pub const CLOSE_CALL: f64 = 1.5;
/// With `ENOUGH_VARIABLES[0]` variables in all, or `ENOUGH_VARIABLES[1]` for each driver, the drivers hardly depend on
/// the causal order.
pub const ENOUGH_VARIABLES: [usize; 2] = [16, 3];
/// The most edges whose reversal is proposed in one round.
pub const MAX_REVERSALS: usize = 5;
/// A reversal is proposed if, given the present drivers, it loses less of a step's log likelihood than this times the
/// drivers for each variable.
pub const DOUBT: f64 = 0.2;
/// Two scores tie if they differ by less than this, which is about the Monte Carlo error of their difference.
pub const TIE: f64 = 0.002;
/// Shares of the sparsity penalty under which a new order is trained. The light one lets hidden edges grow back.
pub const PENALTY_SHARES: [f64; 2] = [0.3, 0.8];

// Warnings.

/// The number of drivers is a close call if another loses by less than these log odds: twenty to one.
pub const CLOSE_ODDS: f64 = 3.0;
/// Noise is checked for memory up to this lag, which covers the seasons of monthly data and the days of hourly.
pub const LONGEST_CHECKED_LAG: usize = 24;
/// An autocorrelation of noise that matters, if it is also five standard errors from zero.
pub const NOISE_MEMORY: f64 = 0.25;
/// Statistics of absent edges that are this much larger than chance do not come from the error of the drivers'
/// estimate.
pub const NOISE_INFLATION: f64 = 4.0;
/// That holds for up to this many steps. Beyond them, what that error adds grows with the steps.
pub const INFLATION_STEPS: f64 = 10_000.0;
/// A driver is non-stationary if its autocorrelation is above `DRIVER_MEMORY[0]` at several lags up to a twentieth of
/// the series, which is true of no cycle. It has no memory if that is below `DRIVER_MEMORY[1]` at lags 1 and 2.
pub const DRIVER_MEMORY: [f64; 2] = [0.5, 0.1];
/// A column with at most this many different values, and more than two, is neither continuous nor a switch.
pub const FEW_VALUES: usize = 5;
/// A long series is checked on its first this many steps.
pub const MAX_CHECKED_STEPS: usize = 100_000;

// Limits that several stages share.

/// The most drivers that may be asked for.
pub const MAX_LATENTS: usize = 32;
/// The most second moments that are held, which is half a gigabyte.
pub const MAX_MOMENTS: usize = 8000 * 8000;
